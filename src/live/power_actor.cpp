#include "live/power_actor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cluster/prometheus.h"
#include "formats/timestamps.h"

namespace edgewise {

using Stage = PowerMark::Stage;

void PowerActor::look(const Snapshot& snapshot, const Site& site) {
  snapshot_ = &snapshot;
  marks_.clear();
  written_.clear();
  std::erase_if(hooks_, [&](const auto& hook) { return !snapshot.nodes.contains(hook.first); });
  for (const auto& [name, node] : snapshot.nodes) {
    const auto mark = power_mark_of(*node.object);
    if (!mark) {
      journal_->warn(subject_of_node(name), "UnreadableMark",
                     fmt::format("its annotation {} is damaged or from a later release, so the "
                                 "node is left alone; check its power and remove that",
                                 power_annotation));
      continue;
    }
    marks_[name] = *mark;
    if (writer_ != nullptr && settle_hook(*node.object) && !node.object->is_paused) {
      const auto server = std::ranges::find(site.servers, name, &Server::name);
      follow(*node.object,
             server == site.servers.end() ? 5 * minute_s : server->boot_s.value_or(5 * minute_s));
    }
    if (marks_[name].stage == Stage::lost) {
      journal_->warn(subject_of_node(name), "ServerLost",
                     "it did not come back, and others are started in its place; check it");
    }
  }
}

std::optional<PowerMark> PowerActor::mark_of(const std::string& node) const {
  const auto found = marks_.find(node);
  return found == marks_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> PowerActor::draining_node() const {
  const auto found = std::ranges::find(marks_, Stage::draining,
                                       [](const auto& entry) { return entry.second.stage; });
  return found == marks_.end() ? std::nullopt : std::optional(found->first);
}

bool PowerActor::can_start(const std::string& node) const {
  const auto mark = mark_of(node);
  return mark && mark->is_down() && snapshot_->time >= mark->retry_at && !hooks_.contains(node) &&
         !snapshot_->nodes.at(node).object->is_paused;
}

bool PowerActor::is_stopping_one() const {
  return std::ranges::any_of(hooks_, [](const auto& hook) { return hook.second.stops; });
}

bool PowerActor::set_mark(const ClusterNode& node, const PowerMark& mark) {
  if (writer_ == nullptr || !written_.insert(node.name).second) {
    return false;
  }
  const Writer::Result result = write_power_mark(*writer_, node, mark);
  if (result.ok()) {
    marks_[node.name] = mark;
  } else if (result.status != 409) {
    journal_->warn(subject_of_node(node.name), "WriteFailed", result.message);
  }
  return result.ok();
}

void PowerActor::fail_into(const ClusterNode& node, Stage stage, std::string code,
                           const std::string& why) {
  const PowerMark mark = marks_[node.name].failed_into(stage, snapshot_->time);
  if (set_mark(node, mark)) {
    journal_->alarm(
        subject_of_node(node.name), std::move(code),
        fmt::format("{}; it is {} until {}", why,
                    stage == Stage::lost ? "not tried again" : "uncordoned, and left on",
                    format_timestamp(std::ceil(mark.retry_at))));
  }
}

void PowerActor::call_hook(const std::string& node, bool stops) {
  hooks_[node] = {stops, std::async(std::launch::async, call_power_hook, *options_,
                                    stops ? "stop" : "start", node)};
}

// False while a hook runs, or its failure is still to be written.
bool PowerActor::settle_hook(const ClusterNode& node) {
  const auto hook = hooks_.find(node.name);
  if (hook == hooks_.end()) {
    return true;
  }
  const auto& [stops, failure] = hook->second;
  if (failure.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return false;
  }
  const Stage expected = stops ? Stage::off : Stage::booting;
  if (failure.get() && marks_[node.name].stage == expected) {
    fail_into(node, stops ? Stage::still_on : Stage::lost, "HookFailed", *failure.get());
    if (marks_[node.name].stage == expected) {
      return false;
    }
  }
  hooks_.erase(hook);
  return true;
}

void PowerActor::follow(const ClusterNode& node, Seconds boot_s) {
  const PowerMark mark = marks_[node.name];
  const UnixTime now = snapshot_->time;
  const Seconds waited_s = now - mark.since;
  if (mark.stage == Stage::booting || mark.stage == Stage::lost) {
    follow_boot(node, boot_s);
  } else if (mark.stage == Stage::draining && !node.is_cordoned) {
    fail_into(node, Stage::on, "DrainCalledOff", "someone uncordoned it");
  } else if (mark.stage == Stage::draining && waited_s > options_->drain_timeout_s) {
    fail_into(node, Stage::on, "DrainTimedOut", "it was not empty in time: " + drain_waits_for_);
  } else if (mark.stage == Stage::off && node.is_ready && node.ready_changed > mark.since) {
    fail_into(node, Stage::on, "StartedByOthers", "someone switched it on");
  } else if (mark.stage == Stage::off && node.is_ready && waited_s > options_->shutdown_timeout_s) {
    fail_into(node, Stage::still_on, "DidNotStop", "it is still Ready; check the hook");
  } else if (mark.stage == Stage::still_on && !node.is_ready && !node.is_cordoned &&
             waited_s <= options_->shutdown_timeout_s) {
    // The hook had done its work after all. Its pods are replaced as after any failure.
    set_mark(node, mark.moved_to(Stage::off, now));
  } else if (!mark.keeps_cordoned() && mark.retry_at > 0 && now > mark.retry_at + day_s) {
    set_mark(node, {});
  }
}

// A node that was stopped moments ago may still show as Ready, so an old Ready does not count
// before a boot's time has passed.
void PowerActor::follow_boot(const ClusterNode& node, Seconds boot_s) {
  const PowerMark mark = marks_[node.name];
  const Seconds waited_s = snapshot_->time - mark.since;
  if (node.is_ready && (node.ready_changed >= std::floor(mark.since) || waited_s >= boot_s)) {
    if (set_mark(node, {})) {
      journal_->note(subject_of_node(node.name), "BackOn", "it is Ready, and is uncordoned");
    }
  } else if (mark.stage == Stage::booting && waited_s > 3 * boot_s + 10) {
    fail_into(node, Stage::lost, "DidNotStart",
              fmt::format("it is not Ready after {}", format_duration(std::round(waited_s))));
  }
}

void PowerActor::start(const std::string& node, std::string_view why) {
  const auto mark = mark_of(node);
  if (!mark) {
    return;
  }
  const ClusterNode& object = *snapshot_->nodes.at(node).object;
  if (mark->stage == Stage::draining && set_mark(object, {})) {
    journal_->note(subject_of_node(node), "Uncordoned", fmt::format("it stays on: {}", why));
  } else if (can_start(node) && set_mark(object, mark->moved_to(Stage::booting, time_now()))) {
    journal_->note(subject_of_node(node), "Starting", std::string(why));
    call_hook(node, false);
  }
}

void PowerActor::begin_drain(const std::string& node) {
  const Snapshot::Node& seen = snapshot_->nodes.at(node);
  PowerMark mark = marks_[node].moved_to(Stage::draining, time_now());
  mark.replicas = replicas_to_keep(*snapshot_, seen);
  if (set_mark(*seen.object, mark)) {
    journal_->note(subject_of_node(node), "Cordoned", "it is spare, and is being emptied");
  }
}

ReplicaCounts PowerActor::go_on_draining(const ReplicaCounts& counts) {
  const auto name = draining_node();
  if (!name || writer_ == nullptr) {
    return {};
  }
  const Snapshot::Node& node = snapshot_->nodes.at(*name);
  const PowerMark mark = marks_[*name];
  ReplicaCounts needs = mark.replicas;
  needs.merge(replicas_to_keep(*snapshot_, node));
  for (auto& [deployment, needed] : needs) {
    needed = counts.contains(deployment) ? counts.at(deployment) : needed;
  }
  // If calling the drain off has just failed, nothing more is evicted.
  if (written_.contains(*name) && !node.object->power_mark.empty() &&
      power_mark_of(*node.object)->stage == Stage::draining) {
    return {};
  }
  DrainProgress progress = advance_drain(*writer_, *snapshot_, node, needs, mark.since);
  drain_waits_for_ = progress.waits_for.empty() ? "a last look" : progress.waits_for;
  if (progress.waits_for.empty() && set_mark(*node.object, mark.moved_to(Stage::off, time_now()))) {
    journal_->note(subject_of_node(*name), "Stopping", "it is empty, and is being switched off");
    call_hook(*name, true);
  }
  return std::move(progress.floors);
}

}  // namespace edgewise
