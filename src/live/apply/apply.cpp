#include "live/apply/apply.h"

#include <fmt/format.h>

#include <algorithm>

#include "live/apply/plan_overlay.h"
#include "live/apply/rollout_checks.h"

namespace edgewise {
namespace {

using Outcome = ApplyReport::Outcome;
using Overlays = std::map<std::string, Overlay>;  // by Deployment; any other has an empty one

std::string deployment_of_step(const Step& step) {
  return step.object.kubernetes_namespace + '/' + step.deployment;
}

// Covers every Deployment, so that one which has left the plan gets its own settings back.
std::vector<Step> all_steps(const ClusterCopy& cluster, const Overlays& overlays, Pass pass) {
  std::vector<Step> steps;
  for (const auto& [name, workload] : cluster.snapshot.workloads) {
    if (workload.is_understood()) {
      std::ranges::move(
          steps_to(overlays.contains(name) ? overlays.at(name) : Overlay(), workload, pass),
          std::back_inserter(steps));
    }
  }
  return steps;
}

bool is_held_by_git(const Changeable& object) {
  return !object.git_tool.empty() || object.by_apply.is_in_git;
}

// Empty if nothing speaks against the step.
std::string objection_to(const Step& step, const ClusterCopy& cluster) {
  const std::string name = deployment_of_step(step);
  const ClusterWorkload& workload = cluster.snapshot.workloads.at(name);
  const Changeable& held =
      step.action == Step::Action::add ? workload.deployment->changeable : step.object;
  if (is_held_by_git(held)) {
    // If Git has only the Deployment, a sync would lower its request while the HPA's target is
    // still a percentage of the old one.
    const bool leaves_hpa_behind = step.awaits_rollout && !is_held_by_git(workload.scaler());
    return fmt::format(
        "{} holds {}, and would undo the change; add {}the Kustomize component in the plan's "
        "manifests/ to your repository, and run this again once that is synced",
        held.git_tool.empty() ? "Git" : held.git_tool,
        step.action == Step::Action::add ? "its Deployment" : "it",
        leaves_hpa_behind ? "its HPA, whose target must change with the request, and " : "");
  }
  if (workload.is_paused()) {
    return fmt::format(
        "it is marked {}; remove that, or run `edgewise init --update` and plan again",
        pause_annotation);
  }
  if (step.awaits_rollout &&
      part_of(cluster.deployment_objects.at(name), {"spec", "paused"}) == true) {
    return "its rollouts are paused; resume them";
  }
  if (step.awaits_rollout && !step.object.by_apply.replaces && !step.changes.is_empty() &&
      workload.is_rolling_out()) {
    return "it is in the midst of a rollout; wait until that has finished";
  }
  return "";
}

std::optional<std::string> objection_to_servers_off(const std::vector<Step>& steps,
                                                    const ClusterCopy& cluster,
                                                    bool borrows_lease) {
  if (std::ranges::none_of(cluster.nodes, &ClusterNode::is_cordoned_by_edgewise)) {
    return std::nullopt;
  }
  // A controller that may drain would take a server away again as soon as it has its Lease back.
  if (const auto rollout = std::ranges::find_if(steps, &Step::awaits_rollout);
      borrows_lease && rollout != steps.end()) {
    return fmt::format(
        "{}: the controller stands by while its pods restart, so nothing would start the servers "
        "that are off or drained; first `helm upgrade` to the mode `scale`, or without the chart "
        "restart `run` with `--apply scale`, and then run `edgewise restore --take-over "
        "--servers-only --power-hook PROGRAM`",
        rollout->object.title());
  }
  // `run` may have left just enough servers on for the pods as they are.
  if (const Step* step = step_without_room(steps, cluster)) {
    return fmt::format(
        "{}: its new pods would have no place while servers are off; stop `run`, and start them "
        "with `edgewise restore --servers-only --power-hook PROGRAM`",
        step->object.title());
  }
  return std::nullopt;
}

bool is_same_step(const Step& left, const Step& right) {
  return left.action == right.action && left.object.title() == right.object.title() &&
         left.changes.written == right.changes.written;
}

class Applier {
 public:
  Applier(const StandalonePlan& plan, const ClusterAccess& access, bool borrows_lease)
      : plan_(&plan), kubernetes_(access), borrows_lease_(borrows_lease) {}

  // Reads, and has the server dry-run every step.
  ApplyReport check() {
    const ClusterCopy cluster(kubernetes_);
    PlanOverlays overlays = overlays_of(*plan_, cluster, kubernetes_);
    planned_ = std::move(overlays.by_deployment);
    ApplyReport report{.problems = std::move(overlays.refusals),
                       .warnings = std::move(overlays.warnings)};
    if (!report.problems.empty()) {
      return report;
    }
    report.steps = all_steps(cluster, planned_, Pass::tentative);
    before_apply_.clear();
    for (const Step& step : report.steps) {
      before_apply_[deployment_of_step(step)] =
          finished_overlay(cluster.snapshot.workloads.at(deployment_of_step(step)));
      std::string objection = objection_to(step, cluster);
      if (objection.empty()) {
        objection = servers_objection_to(step, cluster);
      }
      if (!objection.empty()) {
        report.problems.push_back(fmt::format("{}: {}", step.object.title(), objection));
      }
    }
    if (const auto objection = objection_to_servers_off(report.steps, cluster, borrows_lease_)) {
      report.problems.push_back(*objection);
    }
    if (report.problems.empty()) {
      report.outcome = report.steps.empty() ? Outcome::nothing_to_do : Outcome::shown;
    }
    return report;
  }

  void carry_out(ApplyReport& report, Writer& writer, const LiveOptions& options,
                 const ProgressLine& progress) {
    StepRunner runner(kubernetes_, writer, options.rollout_timeout_s, progress);
    for (const Step& step : report.steps) {
      if (!step.changes.is_empty() || step.action == Step::Action::remove) {
        progress("Changing " + step.object.title());
      }
      if (const auto failure = runner.carry_out(step)) {
        report.outcome = Outcome::failed;
        report.problems.push_back(fmt::format("{}: {}", step.object.title(), *failure));
        progress(report.problems.back() + "\nPutting everything back");
        report.left = finish_with(runner, before_apply_);
        return;
      }
    }
    // This pass only marks the records as finished, so that a later `apply` that fails goes back to
    // this plan and no further.
    report.outcome = Outcome::applied;
    for (const std::string& fault : finish_with(runner, planned_)) {
      report.warnings.push_back(fault + "; run this again");
    }
  }

 private:
  // Only a pod whose request rises is dry-run here. `overlays_of` has tried those whose request
  // falls.
  std::string servers_objection_to(const Step& step, const ClusterCopy& cluster) {
    if (const auto request = request_for(step, step.object)) {
      if (const WriteResult result = dry_run(kubernetes_, *request); !result.ok()) {
        return fmt::format("the server refuses the change ({}); mend that", result.message);
      }
    }
    if (!step.raises_a_request()) {
      return "";
    }
    const WriteResult result =
        dry_run_pod(kubernetes_, cluster.deployment_objects.at(step.object.full_name()),
                    cpu_requests_in(step.changes.written));
    return result.ok() ? ""
                       : fmt::format("a pod of its new template would be refused ({}); mend that",
                                     result.message);
  }

  // Gives what could not be done. After a failure, a Deployment's later steps would be unsafe.
  std::vector<std::string> finish_with(StepRunner& runner, const Overlays& overlays) try {
    const ClusterCopy cluster(kubernetes_);
    std::vector<std::string> faults;
    std::set<std::string> failed;
    for (const Step& step : all_steps(cluster, overlays, Pass::final)) {
      const std::string name = deployment_of_step(step);
      if (!before_apply_.contains(name) || failed.contains(name)) {
        continue;
      }
      if (const auto failure = runner.carry_out(step)) {
        faults.push_back(fmt::format("{}: {}", step.object.title(), *failure));
        failed.insert(name);
      }
    }
    return faults;
  } catch (const std::runtime_error& error) {
    return {error.what()};
  }

  const StandalonePlan* plan_;
  Kubernetes kubernetes_;
  bool borrows_lease_;
  Overlays planned_;
  Overlays before_apply_;  // of the Deployments that have a step
};

ApplyReport refused(ApplyReport report, std::string why) {
  report.outcome = Outcome::refused;
  report.problems.push_back(std::move(why));
  return report;
}

// Gives why it failed, or nothing.
std::optional<std::string> try_handover(Handover* handover, void (Handover::*step)()) try {
  if (handover != nullptr) {
    (handover->*step)();
  }
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

// The running plan changes last, so that until then the controller has a plan that it has run.
ApplyReport with_handover(ApplyReport report, Handover* handover,
                          const std::function<void(ApplyReport&)>& change_cluster) {
  if (const auto failure = try_handover(handover, &Handover::begin)) {
    return refused(report, *failure);
  }
  report.outcome = Outcome::applied;
  change_cluster(report);
  if (report.outcome == Outcome::applied) {
    if (const auto failure = try_handover(handover, &Handover::finish)) {
      report.outcome = Outcome::failed;
      report.problems.push_back(*failure);
      report.left.emplace_back("the cluster has the new plan's settings, but the old plan runs");
    }
  } else if (report.left.empty()) {
    if (const auto failure = try_handover(handover, &Handover::call_off)) {
      report.warnings.push_back(*failure);
    }
  }
  return report;
}

}  // namespace

ApplyReport apply_plan(const StandalonePlan& plan, const ClusterAccess& access,
                       const LiveOptions& options, bool is_dry_run, const ApplyDialogue& dialogue,
                       Handover* handover) {
  Applier applier(plan, access, options.lease_use == LiveOptions::LeaseUse::borrows);
  ApplyReport shown = applier.check();
  const bool hands_over = handover != nullptr && handover->is_needed();
  if (shown.outcome == Outcome::refused || (shown.steps.empty() && !hands_over)) {
    return shown;
  }
  shown.outcome = Outcome::shown;
  shown.changes_the_running_plan = hands_over;
  dialogue.show(shown);
  if (is_dry_run) {
    return shown;
  }
  if (!dialogue.confirm()) {
    return refused(shown, "it was not confirmed; answer yes, or give --yes");
  }
  if (shown.steps.empty()) {
    return with_handover(shown, handover, [](ApplyReport& /*unchanged*/) {});
  }
  Writer writer(access, options);
  if (const auto refusal = writer.lease().wait_to_acquire()) {
    return refused(shown, *refusal);
  }
  if (writer.lease().is_new()) {
    writer.lease().delete_when_done();
  }
  // The cluster may have changed while the user was deciding, so it is checked again.
  ApplyReport report = applier.check();
  if (report.outcome == Outcome::refused || (report.steps.empty() && !hands_over)) {
    return report;
  }
  if (!report.steps.empty() && !std::ranges::equal(report.steps, shown.steps, is_same_step)) {
    return refused(report, "the cluster has changed since the changes were shown; run this again");
  }
  // Even the running plan is handed over, so that no renewal takes its place half way.
  report = with_handover(report, handover, [&](ApplyReport& changed) {
    applier.carry_out(changed, writer, options, dialogue.progress);
  });
  report.changes_the_running_plan = hands_over;
  return report;
}

}  // namespace edgewise
