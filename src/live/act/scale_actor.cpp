#include "live/act/scale_actor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "outputs/plan/planned_changes.h"

namespace edgewise {
namespace {

Fields hpa_fields_for(const ScaleSetting& setting, int floor) {
  Fields fields = {{"minReplicas", std::max(setting.least, floor)},
                   {"maxReplicas", std::max(setting.most, floor)}};
  if (!setting.cpu_metric.is_null()) {
    fields["cpuMetric"] = setting.cpu_metric;
  }
  if (!setting.behavior.is_null()) {
    fields["behavior"] = setting.behavior;
  }
  return fields;
}

Fields fields_for(const Changeable& scaler, const ScaleSetting& setting, int floor) {
  return scaler.is_hpa() ? hpa_fields_for(setting, floor)
                         : Fields{{"replicas", std::max(setting.least, floor)}};
}

ScaleSetting bounds_before_the_run(const Changeable& scaler) {
  const Fields fields = scaler.without_run();
  return scaler.is_hpa() ? ScaleSetting{fields["minReplicas"], fields["maxReplicas"]}
                         : ScaleSetting{fields["replicas"]};
}

}  // namespace

Subject subject_of(const Changeable& object) {
  return {object.kind, object.kubernetes_namespace, object.name, object.uid};
}

std::optional<int> operators_maximum(const ClusterWorkload& workload, const Tenant* tenant) {
  if (workload.hpa() == nullptr) {
    return std::nullopt;
  }
  const Changeable& hpa = workload.scaler();
  return hpa.is_added_and_unedited() && tenant != nullptr
             ? tenant->max_replicas
             : hpa.without_run()["maxReplicas"].get<int>();
}

// An HPA never takes a count below its minimum, so a count that falls below it was reset too.
bool ScaleActor::has_been_reset(const ClusterWorkload& workload, LastWrite& last) {
  const Changeable& scaler = workload.scaler();
  if (!record_between(scaler.fields, *last.written).is_empty()) {
    return true;
  }
  const int least = scaler.is_hpa() ? scaler.fields["minReplicas"].get<int>() : 0;
  const int count = workload.deployment->replicas();
  const int reached = std::exchange(last.least_reached, count >= least ? least : 0);
  return count < std::min(reached, least);
}

void ScaleActor::check_last_writes(const Snapshot& snapshot) {
  refusals_ = std::exchange(new_refusals_, {});
  reset_.clear();
  std::erase_if(last_writes_, [&](const auto& entry) {
    const auto found = snapshot.workloads.find(entry.first);
    return found == snapshot.workloads.end() || found->second.deployment == nullptr ||
           !found->second.why_hands_off().empty();
  });
  for (auto& [name, last] : last_writes_) {
    const ClusterWorkload& workload = snapshot.workloads.at(name);
    if (last.written && workload.scaler().uid != last.uid) {
      // The HPA was deleted. Its owner may be about to recreate it or may want none, so none is
      // added for a while.
      if (last.written->contains("minReplicas") && workload.hpa() == nullptr) {
        refused_hpas_[name] = {snapshot.time, "someone has just deleted the one that it had"};
      }
      last = {};
    } else if (last.written && has_been_reset(workload, last)) {
      last = {};
      reset_.insert(name);
    }
  }
}

std::string_view ScaleActor::refusal_of_eviction(const std::string& workload) const {
  const auto found = refusals_.find(workload);
  return found == refusals_.end() ? std::string_view() : found->second;
}

bool ScaleActor::evict(const ClusterPod& pod) {
  const WriteResult result = writer_->send(WriteRequest::create(
      fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", pod.kubernetes_namespace, pod.name),
      {{"apiVersion", "policy/v1"},
       {"kind", "Eviction"},
       {"metadata", {{"name", pod.name}}},
       {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}}));
  if (result.ok_or_gone()) {
    return true;
  }
  new_refusals_[pod.owner] =
      fmt::format("the eviction of {} is refused ({})", pod.full_name(), result.message);
  return false;
}

bool ScaleActor::patch(const Changeable& object, const Json& steps) {
  if (steps.empty()) {
    return true;
  }
  const WriteResult result = writer_->send(WriteRequest::patch(object.path(), steps));
  if (!result.ok()) {
    journal_->warn(subject_of(object), "WriteFailed", result.message);
  }
  return result.ok();
}

// The change and its record are one write, so a crash cannot leave one without the other. A field
// that its owner has changed meanwhile becomes the original.
bool ScaleActor::send(const Changeable& scaler, const Fields& changes, UnixTime now) {
  const Fields original = scaler.without_run();
  ChangeRecord record = record_between(original, changes);
  if (!record.is_empty()) {
    record.stored = scaler.by_run.is_empty() ? std::floor(now) : scaler.by_run.stored;
  }
  return patch(scaler, scaler.patch_to(overlaid(original, changes), scaler.by_apply, record));
}

void ScaleActor::write(const std::string& deployment, const Changeable& scaler,
                       const Fields& changes, UnixTime now) {
  LastWrite& last = last_writes_[deployment];
  last.uid = scaler.uid;
  last.written =
      send(scaler, changes, now) ? std::optional<Fields>(std::in_place, changes) : std::nullopt;
}

// An old record on a Deployment may have come back with a rollback, and is left to `restore`.
void ScaleActor::undo_changes(const std::string& deployment, const Changeable& scaler,
                              bool is_ordered, UnixTime now) {
  const bool is_known = last_writes_.erase(deployment) > 0 || is_ordered;
  if (!scaler.by_run.is_empty() &&
      (is_known || scaler.is_hpa() || now - scaler.by_run.stored < hour_s)) {
    send(scaler, Fields::object(), now);
  }
}

bool ScaleActor::leave_count_to_hpa(const Changeable& deployment, const Json& count) {
  const ChangeRecord record = with_count(deployment.by_apply, count);
  return record.is_in_git || patch(deployment, deployment.patch_to(deployment.fields, record, {}));
}

// The Deployment has lost the HPA that `apply` added, so `run` sets its count from now on. The
// operator's count moves from the record of `apply` to that of `run`.
void ScaleActor::take_count_back(const Changeable& deployment, UnixTime now) {
  ChangeRecord by_apply = deployment.by_apply;
  ChangeRecord by_run =
      record_between(deployment.original(), {{"replicas", deployment.fields["replicas"]}});
  by_run.stored = std::floor(now);
  by_apply.original.erase("replicas");
  by_apply.written.erase("replicas");
  patch(deployment, deployment.patch_to(deployment.fields, by_apply, by_run));
}

// Kubernetes runs neither of two HPAs that have the same pods.
void ScaleActor::withdraw_added_hpa(const ClusterWorkload& workload) {
  for (const ClusterHpa* hpa : workload.hpas) {
    const Changeable& added = hpa->changeable;
    if (!added.is_added_and_unedited() || added.by_apply.is_in_git) {
      continue;
    }
    if (const WriteResult result = writer_->send(WriteRequest::remove(added.path(), added.uid));
        result.ok()) {
      journal_->note(subject_of(added), "HpaWithdrawn", "its Deployment has been given another");
    } else {
      journal_->warn(
          subject_of(added), "TwoHpas",
          fmt::format("edgewise added it, and beside the other neither works; delete it ({})",
                      result.message));
    }
  }
}

// Leaves the Deployment and its new HPA as `apply` and then `run` would have, so that `restore`
// undoes them in the same way. The Deployment's count is recorded on both, before the HPA can
// change it.
bool ScaleActor::add_hpa(const Changeable& deployment, const ScaleSetting& setting, int floor,
                         UnixTime now) {
  constexpr Seconds pause_after_refusal_s = 5 * minute_s;
  const Json count = deployment.original()["replicas"];
  const Fields changes = hpa_fields_for(setting, floor);
  ChangeRecord by_run = record_between(setting.new_hpa, changes);
  by_run.stored = std::floor(now);
  Json hpa =
      hpa_object(deployment.kubernetes_namespace, setting.hpa_name, deployment.name,
                 overlaid(setting.new_hpa, changes),
                 {.original = {{"replicas", count}}, .written = setting.new_hpa, .is_added = true});
  hpa["metadata"]["annotations"][original_annotation] = record_text(by_run);
  const WriteRequest request =
      WriteRequest::create(collection_path(hpa_kind, deployment.kubernetes_namespace), hpa);

  auto& [refused_at, refusal] = refused_hpas_[deployment.full_name()];
  if (now - refused_at > pause_after_refusal_s) {
    refusal = dry_run(*kubernetes_, request).message;
    refused_at = refusal.empty() ? 0 : now;
  }
  if (!refusal.empty()) {
    journal_->warn(subject_of(deployment), "NoHpa",
                   fmt::format("it cannot be given an HPA ({}), so nothing would scale it without "
                               "edgewise; run `edgewise apply` with the plan",
                               refusal));
    return false;
  }
  if (leave_count_to_hpa(deployment, count) && writer_->send(request).ok()) {
    journal_->note(subject_of(deployment), "HpaAdded", "its count is now the minimum of an HPA");
  }
  last_writes_.erase(deployment.full_name());
  return true;
}

// False if the setting needs an HPA, and there can be none.
bool ScaleActor::carry_out(const std::string& deployment, const Changeable& scaler,
                           const ScaleSetting& setting, int floor, UnixTime now) {
  if (!scaler.is_hpa() && !setting.hpa_name.empty() && add_hpa(scaler, setting, floor, now)) {
    return true;
  }
  if (!scaler.is_hpa() && !setting.is_count) {
    return false;
  }
  if (!scaler.is_hpa() && scaler.leaves_count_to_an_hpa()) {
    take_count_back(scaler, now);
  } else {
    write(deployment, scaler, fields_for(scaler, setting, floor), now);
  }
  return true;
}

void ScaleActor::reconcile(const Snapshot& snapshot, const ScaleOrders& orders) {
  for (const auto& [name, workload] : snapshot.workloads) {
    if (workload.deployment == nullptr || orders.hands_off.contains(name) ||
        !workload.why_hands_off().empty()) {
      continue;
    }
    if (workload.hpas.size() > 1) {
      withdraw_added_hpa(workload);
    }
    const Changeable& scaler = workload.scaler();
    const Changeable& deployment = workload.deployment->changeable;
    // `kubectl replace` takes a Deployment's record away, and leaves its HPA.
    if (scaler.by_apply.is_added && scaler.by_apply.original.contains("replicas") &&
        !deployment.by_apply.written.contains("replicas")) {
      leave_count_to_hpa(deployment, scaler.by_apply.original["replicas"]);
    }
    const int floor = orders.floors.contains(name) ? orders.floors.at(name) : 0;
    const auto setting = orders.settings.find(name);
    const bool is_set = setting != orders.settings.end() &&
                        carry_out(name, scaler, setting->second, floor, snapshot.time);
    const auto trimmed = orders.trims.find(name);
    if (!is_set && floor > 0) {
      write(name, scaler, fields_for(scaler, bounds_before_the_run(scaler), floor), snapshot.time);
    } else if (!is_set) {
      undo_changes(name, scaler, trimmed != orders.trims.end(), snapshot.time);
    }
    if (trimmed != orders.trims.end() && scaler.is_hpa() &&
        workload.deployment->replicas() > trimmed->second) {
      patch(deployment, deployment.patch_with_count(trimmed->second));
    }
  }
}

}  // namespace edgewise
