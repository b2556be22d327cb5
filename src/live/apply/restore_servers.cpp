#include "live/apply/restore_servers.h"

#include <fmt/format.h>

#include <cmath>
#include <thread>

#include "cluster/kubernetes/wake_test_record.h"
#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "live/act/power_annotation.h"
#include "live/act/power_hooks.h"

namespace edgewise {
namespace {

// Kubernetes finds a silent node unreachable within this time.
constexpr Seconds noticed_within_s = minute_s;

bool may_be_off(const ClusterNode& node, const PowerMark& mark) {
  const bool was_stopped = mark.is_switched() || mark.stage == PowerMark::Stage::still_on;
  return mark.is_down() || (was_stopped && !node.is_ready);
}

// Its times are in whole seconds.
bool is_ready_since(const ClusterNode& node, UnixTime time) {
  return node.is_ready && node.ready_changed >= std::floor(time);
}

}  // namespace

ClusterNode ServerRestorer::read_node(const std::string& name) {
  return node_from(parse_json(kubernetes_->get("/api/v1/nodes/" + name)));
}

void ServerRestorer::leave(const ClusterNode& node, const std::string& why) {
  restoration_->left.push_back(fmt::format("Node {}: {}", node.name, why));
  if (node.is_cordoned_by_edgewise) {
    not_back_.push_back(node.name);
  }
}

// What its wake test has shown stays, as a controller may go on after this.
void ServerRestorer::uncordon(const ClusterNode& node) {
  WakeTest wake = wake_test_of(node);
  if (wake.result == WakeTest::Result::under_way) {
    wake = {};
  }
  writer_->begin_step();
  if (const auto fault = write_power_mark(*writer_, node, {.wake = wake}).failure()) {
    leave(node, *fault);
  } else {
    restoration_->restored.push_back("Node " + node.name);
  }
}

std::optional<std::string> ServerRestorer::why_it_is_left(const ClusterNode& node) const {
  const std::optional<PowerMark> mark = power_mark_of(node);
  if (!mark) {
    return fmt::format("its annotation {} cannot be read", power_annotation);
  }
  // A paused node that is at work loses only its mark.
  if (node.is_paused && (mark->keeps_cordoned() || !node.is_ready)) {
    return fmt::format("it is paused; run `kubectl annotate node {} {}-`, and this again",
                       node.name, pause_annotation);
  }
  if (may_be_off(node, *mark) && options_->power_hook.empty() && !node.is_ready) {
    return "it is off; give --power-hook, or switch it on and run this again";
  }
  return std::nullopt;
}

// While a server is still shutting down, a hook may report that it is on, and is then called until
// that ends.
HookObservation ServerRestorer::start_by_hook(const ClusterNode& node, const PowerMark& mark) {
  const auto is_shutting_down = [&](const HookObservation& hook) {
    return hook.result == HookObservation::Result::was_on && mark.is_down() &&
           time_now() - mark.stopped_at < options_->shutdown_timeout_s;
  };
  HookObservation hook = call_power_hook(*options_, Hook::start, node.name);
  if (is_shutting_down(hook)) {
    (*progress_)(fmt::format("Waiting for {} to finish shutting down", node.name));
  }
  while (is_shutting_down(hook)) {
    std::this_thread::sleep_for(std::chrono::seconds(5));
    hook = call_power_hook(*options_, Hook::start, node.name);
  }
  return hook;
}

void ServerRestorer::start(const ClusterNode& node, bool waits) {
  const PowerMark mark = power_mark_of(node).value_or(PowerMark());
  const UnixTime surely_off_at = mark.stopped_at + options_->shutdown_timeout_s;
  const bool was_just_stopped = mark.is_switched() && time_now() < surely_off_at;
  Starting server{node.name, mark.stopped_at, was_just_stopped ? surely_off_at : -never};
  if (may_be_off(node, mark) && !options_->power_hook.empty()) {
    const HookObservation hook = start_by_hook(node, mark);
    if (hook.result == HookObservation::Result::failed) {
      leave(node, hook.failure);
      return;
    }
    if (hook.result == HookObservation::Result::was_off) {
      server.old_ready_counts_from =
          std::min(server.old_ready_counts_from, time_now() + noticed_within_s);
    } else if (was_just_stopped) {
      server.start_again_at = time_now() + noticed_within_s / 2;
    }
  }
  if ((waits && mark.keeps_cordoned()) || server.start_again_at != never) {
    starting_.push_back(server);
    return;
  }
  if (was_just_stopped && options_->power_hook.empty() && !is_ready_since(node, mark.stopped_at)) {
    restoration_->warnings.push_back(fmt::format(
        "{} was told to stop moments ago and is still Ready; check that it stays on", node.name));
  }
  uncordon(read_node(node.name));
}

bool ServerRestorer::has_come_back(Starting& server) {
  const ClusterNode node = read_node(server.name);
  const UnixTime now = time_now();
  if (is_ready_since(node, server.stopped_at) ||
      (node.is_ready && now >= server.old_ready_counts_from)) {
    uncordon(node);
    return true;
  }
  if (!node.is_ready && now >= server.start_again_at) {
    call_power_hook(*options_, Hook::start, node.name);
    // A start from then on cannot be missed.
    server.start_again_at = now < server.old_ready_counts_from ? now + noticed_within_s / 2 : never;
  }
  return false;
}

std::vector<std::string> ServerRestorer::bring_back(const std::vector<ClusterNode>& nodes,
                                                    bool waits) {
  for (const ClusterNode& node : nodes) {
    if (node.power_mark.empty()) {
      continue;
    }
    if (const std::optional<std::string> why = why_it_is_left(node)) {
      leave(node, *why);
    } else {
      start(node, waits);
    }
  }
  for (const Starting& server : starting_) {
    (*progress_)(fmt::format("Waiting for {} to be Ready", server.name));
  }
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(options_->boot_timeout_s);
  while (!starting_.empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    std::vector<Starting> still_starting;
    for (Starting& server : starting_) {
      if (!has_come_back(server)) {
        still_starting.push_back(server);
      }
    }
    starting_ = std::move(still_starting);
  }
  for (const Starting& server : starting_) {
    leave(read_node(server.name),
          "it was started and is not Ready; run this again once it is, or once you have deleted "
          "the node");
  }
  return not_back_;
}

void ServerRestorer::forget_wake_tests() {
  for (const Json& object : kubernetes_->list("/api/v1/nodes")) {
    const ClusterNode node = node_from(object);
    if (node.wake_test.empty() || is_vouched_for(node)) {
      continue;
    }
    const Json patch = {{"metadata", {{"annotations", {{wake_test_annotation, nullptr}}}}}};
    if (const WriteResult result =
            writer_->send_alone(WriteRequest::merge("/api/v1/nodes/" + node.name, patch));
        !result.ok_or_gone()) {
      restoration_->left.push_back(fmt::format("Node {}: {}", node.name, result.message));
    }
  }
}

}  // namespace edgewise
