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
    if (options_->applies_scale && !options_->applies_power && mark->keeps_cordoned()) {
      journal_->warn(subject_of_node(name), "LeftCordoned",
                     "an earlier run cordoned it; give --apply power, or run `edgewise restore`");
    } else if (marks_[name].stage == Stage::lost) {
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
  for (const auto& [name, mark] : marks_) {
    if (mark.stage == Stage::draining && !snapshot_->nodes.at(name).object->is_paused) {
      return name;
    }
  }
  return std::nullopt;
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

void PowerActor::boot(const ClusterNode& node, std::string_view why) {
  PowerMark mark = marks_[node.name].moved_to(Stage::booting, time_now());
  mark.was_ready = node.is_ready;
  if (set_mark(node, mark)) {
    journal_->note(subject_of_node(node.name), "Starting", std::string(why));
    call_hook(node.name, false);
  }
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
  } else if (mark.stage == Stage::still_on && !node.is_ready && !node.is_cordoned) {
    boot(node, "it has gone off after all, while it was in use");
  } else if (!node.power_mark.empty() && !mark.keeps_cordoned() && now > mark.retry_at &&
             waited_s > (mark.failures > 0 ? day_s : options_->shutdown_timeout_s)) {
    set_mark(node, {});
  }
}

// A node that was told to stop moments before may still be shutting down, and then takes no notice
// of a start. So its old Ready counts only after a boot's time, and even then it is watched.
void PowerActor::follow_boot(const ClusterNode& node, Seconds boot_s) {
  const PowerMark mark = marks_[node.name];
  const UnixTime now = snapshot_->time;
  const Seconds waited_s = now - mark.since;
  if (mark.was_ready && !node.is_ready) {
    boot(node, "it was still shutting down when it was started");
  } else if (node.is_ready && (!mark.was_ready || waited_s >= boot_s)) {
    if (set_mark(node, mark.was_ready ? PowerMark{Stage::still_on, now} : PowerMark{})) {
      journal_->note(subject_of_node(node.name), "BackOn", "it is Ready, and is uncordoned");
    }
  } else if (mark.stage == Stage::booting && waited_s > 3 * boot_s + 10) {
    fail_into(node, Stage::lost, "DidNotStart",
              fmt::format("it is not Ready after {}", format_duration(std::round(waited_s))));
  }
}

void PowerActor::start(const std::string& node, std::string_view why) {
  if (!mark_of(node)) {
    return;
  }
  const ClusterNode& object = *snapshot_->nodes.at(node).object;
  if (draining_node() == node && set_mark(object, {})) {
    journal_->note(subject_of_node(node), "Uncordoned", fmt::format("it stays on: {}", why));
  } else if (can_start(node)) {
    boot(object, why);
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
  // If calling the drain off has just failed, nothing more is evicted.
  if (written_.contains(*name) && power_mark_of(*node.object)->stage == Stage::draining) {
    return {};
  }
  // A pod may have come just before the cordon. Its Deployment's count is stored before it is
  // raised.
  PowerMark mark = marks_[*name];
  mark.replicas.merge(replicas_to_keep(*snapshot_, node));
  if (mark.replicas != marks_[*name].replicas && !set_mark(*node.object, mark)) {
    return {};
  }
  if (const auto why = why_drain_cannot_end(*snapshot_, node, mark.since)) {
    fail_into(*node.object, Stage::on, "DrainFailed", *why);
    return {};
  }
  ReplicaCounts needs = mark.replicas;
  for (auto& [deployment, needed] : needs) {
    needed = counts.contains(deployment) ? counts.at(deployment) : needed;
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
