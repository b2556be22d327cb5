#include "live/scale_actor.h"

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

constexpr std::size_t resets_that_make_a_conflict = 3;

Fields fields_for(const Changeable& scaler, const ScaleSetting& setting, int floor) {
  if (!scaler.is_hpa()) {
    return {{"replicas", std::max(setting.least, floor)}};
  }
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

ScaleSetting bounds_before_the_run(const Changeable& scaler) {
  const Fields fields = scaler.without_run();
  return scaler.is_hpa() ? ScaleSetting{fields["minReplicas"], fields["maxReplicas"]}
                         : ScaleSetting{fields["replicas"]};
}

}  // namespace

Subject subject_of(const Changeable& object) {
  return {object.kind, object.kubernetes_namespace, object.name, object.uid};
}

void ScaleActor::look(const Snapshot& snapshot) {
  std::erase_if(records_, [&](const auto& entry) {
    const auto found = snapshot.workloads.find(entry.first);
    return found == snapshot.workloads.end() || found->second.deployment == nullptr ||
           found->second.is_paused() || found->second.scaler().uid != entry.second.uid;
  });
  for (auto& [name, record] : records_) {
    const Changeable& scaler = snapshot.workloads.at(name).scaler();
    if (record.written && !record_between(scaler.fields, *record.written).is_empty()) {
      record.written.reset();
      record.resets.push_back(snapshot.time);
    }
    std::erase_if(record.resets, [&](UnixTime time) { return snapshot.time - time > hour_s; });
    if (is_contested(name)) {
      journal_->warn(subject_of(scaler), "Conflict",
                     "something else has reset its scale three times, so edgewise leaves it alone "
                     "for an hour; stop that tool from managing these fields");
    }
  }
}

bool ScaleActor::is_contested(const std::string& deployment) const {
  const auto record = records_.find(deployment);
  return record != records_.end() && record->second.resets.size() >= resets_that_make_a_conflict;
}

std::string ScaleActor::why_hands_off(const ClusterWorkload& workload) const {
  if (workload.deployment == nullptr) {
    return "";
  }
  if (workload.is_paused()) {
    return "paused";
  }
  if (!workload.deployment->changeable.fault.empty() || !workload.scaler().fault.empty()) {
    return "not understood";
  }
  if (workload.replicas() == 0) {
    return "scaled to zero by someone else";
  }
  return is_contested(workload.deployment->changeable.full_name()) ? "in conflict with another tool"
                                                                   : "";
}

// The change and the record of it are one write, so no crash can part them. A field that its owner
// has changed meanwhile becomes the original.
bool ScaleActor::send(const Changeable& scaler, const Fields& changes, UnixTime now) {
  const Fields original = scaler.without_run();
  ChangeRecord record = record_between(original, changes);
  if (!record.is_empty()) {
    record.stored = scaler.by_run.is_empty() ? std::floor(now) : scaler.by_run.stored;
  }
  const Json steps = scaler.patch_to(overlaid(original, changes), scaler.by_apply, record);
  if (steps.empty()) {
    return true;
  }
  const Writer::Result result = writer_->send(WriteRequest::patch(scaler.path(), steps));
  if (!result.ok()) {
    journal_->warn(subject_of(scaler), "WriteFailed", result.message);
  }
  return result.ok();
}

void ScaleActor::write(const std::string& deployment, const Changeable& scaler,
                       const Fields& changes, UnixTime now) {
  Record& record = records_[deployment];
  record.uid = scaler.uid;
  record.written =
      send(scaler, changes, now) ? std::optional<Fields>(std::in_place, changes) : std::nullopt;
}

// It was only raised for a drain, or has left the plan.
void ScaleActor::borrow(const std::string& deployment, const Changeable& scaler, int floor,
                        UnixTime now) {
  const auto record = records_.find(deployment);
  const bool is_known = record != records_.end();
  const bool owner_has_scaled_it =
      is_known && !record->second.resets.empty() && !scaler.by_run.is_empty();
  if (floor > 0 && !owner_has_scaled_it) {
    write(deployment, scaler, fields_for(scaler, bounds_before_the_run(scaler), floor), now);
    return;
  }
  // An old record on a Deployment may have come back with a rollback, and is left to `restore`.
  if (!scaler.by_run.is_empty() &&
      (is_known || scaler.is_hpa() || now - scaler.by_run.stored < hour_s)) {
    send(scaler, Fields::object(), now);
  }
  records_.erase(deployment);
}

void ScaleActor::reconcile(const Snapshot& snapshot,
                           const std::map<std::string, ScaleSetting>& wanted,
                           const ReplicaCounts& floors) {
  if (writer_ == nullptr) {
    return;
  }
  for (const auto& [name, workload] : snapshot.workloads) {
    if (workload.deployment == nullptr || !why_hands_off(workload).empty()) {
      continue;
    }
    const Changeable& scaler = workload.scaler();
    const int floor = floors.contains(name) && workload.can_surge() ? floors.at(name) : 0;
    if (wanted.contains(name)) {
      write(name, scaler, fields_for(scaler, wanted.at(name), floor), snapshot.time);
    } else {
      borrow(name, scaler, floor, snapshot.time);
    }
  }
}

}  // namespace edgewise
