#include "live/scale_actor.h"

#include <algorithm>

namespace edgewise {
namespace {

constexpr std::size_t resets_that_make_a_conflict = 3;

ScaleSetting raised_to(int floor, ScaleSetting setting) {
  setting.least = std::max(setting.least, floor);
  setting.most = std::max(setting.most, floor);
  return setting;
}

}  // namespace

void ScaleActor::look(const Snapshot& snapshot) {
  std::erase_if(records_, [&](const auto& entry) {
    const auto found = snapshot.deployments.find(entry.first);
    return found == snapshot.deployments.end() || found->second.is_paused() ||
           found->second.scalable().subject.uid != entry.second.uid;
  });
  for (auto& [name, record] : records_) {
    const Scalable& scalable = snapshot.deployments.at(name).scalable();
    if (record.written && *record.written != scalable.setting) {
      record.written.reset();
      record.resets.push_back(snapshot.time);
    }
    std::erase_if(record.resets, [&](UnixTime time) { return snapshot.time - time > hour_s; });
    if (is_contested(name)) {
      journal_->warn(scalable.subject, "Conflict",
                     "something else has reset its scale three times, so edgewise leaves it alone "
                     "for an hour; stop that tool from managing these fields");
    }
  }
}

bool ScaleActor::is_contested(const std::string& deployment) const {
  const auto record = records_.find(deployment);
  return record != records_.end() && record->second.resets.size() >= resets_that_make_a_conflict;
}

std::string ScaleActor::why_hands_off(const Snapshot::Deployment& deployment) const {
  if (deployment.is_paused()) {
    return "paused";
  }
  if (deployment.replicas() == 0) {
    return "scaled to zero by someone else";
  }
  return is_contested(deployment.scalable().deployment) ? "in conflict with another tool" : "";
}

void ScaleActor::write(const Scalable& scalable, const ScaleSetting& setting) {
  Record& record = records_[scalable.deployment];
  record.uid = scalable.subject.uid;
  record.written = setting;
  if (setting == scalable.setting) {
    return;
  }
  if (const Writer::Result result = write_setting(*writer_, scalable, setting); !result.ok()) {
    record.written.reset();
    journal_->warn(scalable.subject, "WriteFailed", result.message);
  }
}

// It was only raised for a drain, or has left the plan.
void ScaleActor::borrow(const Scalable& scalable, int floor, UnixTime now) {
  const auto record = records_.find(scalable.deployment);
  const bool is_known = record != records_.end();
  Writer::Result result{.status = 200};
  if (is_known && !record->second.resets.empty() && !scalable.original.is_null()) {
    // Its owner has scaled it since, and that is what stands.
    result = forget_original(*writer_, scalable);
    records_.erase(record);
  } else if (floor > 0) {
    write(scalable, raised_to(floor, scalable.original_setting()));
  } else if (is_known || scalable.is_hpa() || now - scalable.original_stored < hour_s) {
    // An old annotation on a Deployment may have come back with a rollback, and is left to
    // `restore`.
    result = scalable.original.is_null() ? result : restore_original(*writer_, scalable);
    records_.erase(scalable.deployment);
  }
  if (!result.ok()) {
    journal_->warn(scalable.subject, "WriteFailed", result.message);
  }
}

void ScaleActor::reconcile(const Snapshot& snapshot,
                           const std::map<std::string, ScaleSetting>& wanted,
                           const ReplicaCounts& floors) {
  if (writer_ == nullptr) {
    return;
  }
  for (const auto& [name, deployment] : snapshot.deployments) {
    const Scalable& scalable = deployment.scalable();
    if (!why_hands_off(deployment).empty()) {
      continue;
    }
    const int floor = floors.contains(name) ? floors.at(name) : 0;
    if (wanted.contains(name)) {
      write(scalable, raised_to(floor, wanted.at(name)));
    } else {
      borrow(scalable, floor, snapshot.time);
    }
  }
}

}  // namespace edgewise
