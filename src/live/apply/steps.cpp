#include "live/apply/steps.h"

#include <algorithm>

namespace edgewise {
namespace {

// Only what is still in force: a field that its owner has changed since is the owner's.
ChangeRecord present_record(const Changeable& object) {
  const ChangeRecord& record = object.by_apply;
  ChangeRecord in_force = record;
  if (!record.is_added) {
    const Fields now = object.without_run();
    for (const auto& [field, value] : record.written.items()) {
      if (value != any_value && !is_same_value(field, value, part_of(now, field.c_str()))) {
        in_force.original.erase(field);
        in_force.written.erase(field);
      }
    }
  }
  return in_force;
}

ChangeRecord finished_record(const Changeable& object) {
  return object.by_apply.replaces ? *object.by_apply.replaces : present_record(object);
}

Overlay overlay_by(ChangeRecord (*record_of)(const Changeable&), const ClusterWorkload& workload) {
  Overlay overlay{.requests = record_of(workload.deployment->changeable).written};
  overlay.requests.erase("replicas");
  if (const ClusterHpa* hpa = workload.hpa()) {
    const ChangeRecord record = record_of(hpa->changeable);
    overlay.hpa = record.written;
    overlay.added_hpa = record.is_added ? hpa->changeable.name : "";
  }
  return overlay;
}

bool has_unfinished_rollout(const Changeable& deployment) {
  const ChangeRecord& record = deployment.by_apply;
  return record.replaces &&
         cpu_requests_in(record.written) != cpu_requests_in(record.replaces->written);
}

bool needs_rollout(const Step& step, Pass pass) {
  return !cpu_requests_in(step.changes.written).empty() ||
         (pass == Pass::tentative && has_unfinished_rollout(step.object));
}

// Nothing if the object is as it should be.
std::optional<Step> patch_step(const Changeable& object, const Fields& target, ChangeRecord record,
                               Pass pass) {
  const bool has_its_values = record_between(object.without_run(), target).is_empty();
  if (object.by_apply.is_in_git && has_its_values) {
    record = object.by_apply;
  }
  const bool has_its_record = record.is_added == object.by_apply.is_added &&
                              !object.by_apply.replaces &&
                              record.written.size() == object.by_apply.written.size() &&
                              record_between(object.by_apply.written, record.written).is_empty();
  if (has_its_values && has_its_record && (pass != Pass::restore || object.by_run.is_empty())) {
    return std::nullopt;
  }
  if (pass == Pass::tentative) {
    record.replaces = std::make_shared<const ChangeRecord>(finished_record(object));
  }
  return Step{.object = object,
              .changes = record_between(object.fields, target),
              .record = std::move(record)};
}

Step step_to_add(const Overlay& overlay, const Changeable& deployment, Pass pass) {
  Step step{.action = Step::Action::add,
            .object = {.kind = hpa_kind,
                       .kubernetes_namespace = deployment.kubernetes_namespace,
                       .name = overlay.added_hpa},
            .changes = record_between(Fields::object(), overlay.hpa),
            .record = {.written = overlay.hpa, .is_added = true}};
  if (pass == Pass::tentative) {
    step.record.replaces = std::make_shared<const ChangeRecord>();
  }
  return step;
}

// An added HPA that its owner has edited is the owner's from then on.
std::optional<Step> hpa_step(const Overlay& overlay, const Changeable& hpa, Pass pass) {
  if (!hpa.by_apply.is_added) {
    const Fields original = hpa.original();
    const Fields own = overlay.added_hpa.empty() ? overlay.hpa : Fields::object();
    return patch_step(hpa, overlaid(original, own), record_between(original, own), pass);
  }
  if (!overlay.added_hpa.empty()) {
    return patch_step(hpa, overlay.hpa, {.written = overlay.hpa, .is_added = true}, pass);
  }
  if (!hpa.is_added_and_unedited()) {
    return patch_step(hpa, hpa.without_run(), {}, pass);
  }
  return Step{.action = Step::Action::remove, .object = hpa};
}

std::optional<Step> step_on_hpa_of(const ClusterWorkload& workload, const Overlay& overlay,
                                   Pass pass) {
  if (const ClusterHpa* hpa = workload.hpa()) {
    return hpa_step(overlay, hpa->changeable, pass);
  }
  if (overlay.added_hpa.empty()) {
    return std::nullopt;
  }
  return step_to_add(overlay, workload.deployment->changeable, pass);
}

// With an HPA, the Deployment's count is not written. If edgewise adds the HPA, the operator's
// count goes in the record.
std::optional<Step> deployment_step(const Overlay& overlay, const ClusterWorkload& workload,
                                    bool has_hpa, Pass pass) {
  const Changeable& deployment = workload.deployment->changeable;
  Fields original = deployment.original();
  if (overlay.added_hpa.empty() && has_owner_taken_count(workload)) {
    original["replicas"] = deployment.without_run()["replicas"];
  }
  Fields target = overlaid(original, overlay.requests);
  ChangeRecord record = record_between(original, overlay.requests);
  if (has_hpa) {
    target.erase("replicas");
  }
  if (!overlay.added_hpa.empty() && !deployment.by_apply.is_in_git && deployment.git_tool.empty()) {
    record = with_count(record, original["replicas"]);
  }
  return patch_step(deployment, target, std::move(record), pass);
}

// A step that changes only the record. It stores the count just before an HPA is added or removed.
Step step_to_store_count(const Step& later, const Json& written) {
  const Changeable& object = later.object;
  Step step{.object = object,
            .record = with_count(object.by_apply, object.original()["replicas"], written),
            .keeps_run_record = true};
  step.record.replaces = later.record.replaces;
  return step;
}

// A plan's minimum, or its long window for scaling down, may ask for more of the larger pods than
// the cluster has room for, and their rollout would then never end. So all of an HPA's change but
// its CPU target is made before the rollout, in a step that is added to `earlier`. Tells whether
// `step` changes the target, and so must still wait.
bool keep_only_the_target(Step& step, std::vector<Step>& earlier) {
  constexpr const char* metric = "cpuMetric";
  const Fields& changed = step.changes.written;
  if (step.action != Step::Action::patch || step.record.is_in_git || !changed.contains(metric) ||
      changed.size() == 1) {
    return changed.contains(metric);
  }
  Step first = step;
  first.changes.original.erase(metric);
  first.changes.written.erase(metric);
  const Json present = step.object.fields[metric];
  first.record.written[metric] = present;
  if (!first.record.is_added) {
    first.record.original[metric] = step.object.original()[metric];
  }
  step.changes = record_between({{metric, present}}, {{metric, changed[metric]}});
  earlier.push_back(std::move(first));
  return true;
}

}  // namespace

bool Step::raises_a_request() const {
  const ContainerRequests before = cpu_requests_in(changes.original);
  return std::ranges::any_of(cpu_requests_in(changes.written), [&](const auto& request) {
    return before.contains(request.first) && request.second > before.at(request.first);
  });
}

bool has_owner_taken_count(const ClusterWorkload& workload) {
  const Changeable& deployment = workload.deployment->changeable;
  const Json count = deployment.without_run()["replicas"];
  return deployment.leaves_count_to_an_hpa() && count != deployment.original()["replicas"] &&
         (count == 0 || workload.hpa() == nullptr);
}

Overlay present_overlay(const ClusterWorkload& workload) {
  return overlay_by(present_record, workload);
}

Overlay finished_overlay(const ClusterWorkload& workload) {
  return overlay_by(finished_record, workload);
}

std::vector<Step> steps_to(const Overlay& overlay, const ClusterWorkload& workload, Pass pass) {
  const Changeable& deployment = workload.deployment->changeable;
  std::optional<Step> on_hpa = step_on_hpa_of(workload, overlay, pass);
  const bool adds_hpa = on_hpa && on_hpa->action == Step::Action::add;
  const bool removes_hpa = on_hpa && on_hpa->action == Step::Action::remove;
  const bool has_hpa = adds_hpa || (workload.hpa() != nullptr && !removes_hpa);
  std::optional<Step> on_deployment = deployment_step(overlay, workload, has_hpa, pass);

  // A percentage means what it should only once every pod has the operator's request again.
  const bool hpa_goes_last =
      on_hpa && !removes_hpa &&
      has_utilisation_target(overlaid(on_hpa->object.fields, on_hpa->changes.written));
  const bool has_old_pods = workload.is_rolling_out() || workload.deployment->has_old_pods;
  const bool is_midway =
      has_old_pods && hpa_goes_last && !adds_hpa && !has_utilisation_target(on_hpa->object.fields);
  if (!on_deployment && is_midway) {
    on_deployment =
        Step{.object = deployment, .record = deployment.by_apply, .keeps_run_record = true};
  }
  std::vector<Step> steps;
  const bool grows_pods = on_deployment && (is_midway || on_deployment->raises_a_request());
  const bool hpa_waits = hpa_goes_last && (!grows_pods || keep_only_the_target(*on_hpa, steps));
  if (on_deployment) {
    on_deployment->awaits_rollout = is_midway || needs_rollout(*on_deployment, pass);
    if (adds_hpa && on_deployment->record.written.contains("replicas") && !hpa_goes_last) {
      steps.push_back(step_to_store_count(*on_deployment, any_value));
    } else if (removes_hpa && on_deployment->changes.written.contains("replicas") &&
               deployment.leaves_count_to_an_hpa()) {
      steps.push_back(step_to_store_count(*on_deployment, deployment.fields["replicas"]));
    }
    steps.push_back(std::move(*on_deployment));
  }
  if (on_hpa) {
    steps.insert(hpa_waits || steps.empty() ? steps.end() : steps.end() - 1, std::move(*on_hpa));
  }
  for (Step& step : steps) {
    step.deployment = deployment.name;
  }
  return steps;
}

std::optional<Step> step_to_restore(const ClusterHpa& hpa) {
  return hpa_step({}, hpa.changeable, Pass::restore);
}

}  // namespace edgewise
