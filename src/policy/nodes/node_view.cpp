// The first half of NodeControl's step: what each node is good for, and what is wrong with it.

#include <fmt/format.h>

#include "policy/nodes/node_control.h"

namespace edgewise {

bool NodeControl::may_switch_off(std::size_t node) const {
  return has_node_scaler_ && node < site_->servers.size() && site_->servers[node].may_go_off();
}

std::string_view NodeControl::why_it_is_unusable(std::size_t node) const {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = orders_->mark(node);
  if (!seen.is_known) {
    return "it is not in the cluster, or its annotation is damaged";
  }
  if (mark.is_out_of_use()) {
    return "";
  }
  if (mark.keeps_cordoned()) {
    return seen.is_paused ? "it was paused in the midst of a drain or a boot" : "";
  }
  if (!seen.is_ready) {
    return "it is not Ready";
  }
  if (orders_->is_cordoned(node)) {
    return "someone else cordoned it";
  }
  return seen.taint.empty() ? "" : "it has a taint that keeps tenants off";
}

std::string_view NodeControl::why_it_stays_on(std::size_t node) const {
  const NodeObservation& seen = orders_->seen(node);
  if (!may_switch_off(node)) {
    return "the plan never switches it off";
  }
  if (seen.is_paused) {
    return "it is paused";
  }
  if (!seen.why_it_stays_on.empty()) {
    return seen.why_it_stays_on;
  }
  if (const std::string_view why = wake_tests_->why_it_stays_on(node);
      options_.switches_power() && !why.empty()) {
    return why;
  }
  if (now_ < orders_->mark(node).retry_at) {
    return "the last try to keep it off did not hold";
  }
  // If it went off now, starting it again would pass that limit.
  if (cycles_.count(node) >= site_->max_power_cycles_per_day) {
    return "it has had its max_power_cycles_per_day";
  }
  return conditions_.why_none_may_go_off;
}

ServerReport NodeControl::view_node(std::size_t node) {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = orders_->mark(node);
  ServerObservation& view = view_[node];
  ServerReport report{
      .state = mark.keeps_cordoned() ? mark.stage_name() : "on",
      .why = why_it_is_unusable(node),
      .until = now_ < mark.retry_at && !is_on_for_patches(mark, now_) ? mark.retry_at : -never};
  const bool is_unusable = !report.why.empty();
  const bool is_off = is_unusable || mark.is_out_of_use();
  const ServerState powered =
      mark.stage == PowerMark::Stage::booting ? ServerState::booting : ServerState::on;
  view.state = is_off ? ServerState::off : powered;
  view.cordoned = !is_off && mark.stage == PowerMark::Stage::draining;
  view.failed = is_unusable || (is_off && (!stages_->can_start(node) || !seen.taint.empty()));
  view.has_died = is_unusable && !seen.is_ready;
  view.is_stopping = is_off && stages_->may_be_shutting_down(mark, now_);
  view.is_resting = is_off && now_ - mark.stopped_at < site_->min_off_s;
  view.boots = node < site_->servers.size() ? cycles_.count(node) : 0;

  if (is_unusable) {
    report.state = "unusable";
  } else if (view.state == ServerState::on) {
    report.why = why_it_stays_on(node);
  } else if (report.until != -never) {
    report.why = "the last try to start it failed";
  }
  const auto blocked = blocked_.find(node);
  view.is_needed = blocked != blocked_.end() && blocked->second.obstacle.more_servers_would_do;
  view.kept_on = !report.why.empty() || (blocked != blocked_.end() && !view.is_needed);
  return report;
}

void NodeControl::report_problems(std::size_t node, std::vector<Notice>& problems) const {
  const NodeObservation& seen = orders_->seen(node);
  const PowerMark& mark = orders_->mark(node);
  const auto report = [&](std::string_view code, std::string message) {
    problems.push_back({Notice::About::node, node, code, std::move(message)});
  };
  if (mark.is_switched() ? !options_.switches_power()
                         : mark.keeps_cordoned() && !options_.takes_servers_out) {
    report("LeftCordoned",
           "an earlier run cordoned it; give --apply power, or run `edgewise restore`");
  } else if (mark.stage == PowerMark::Stage::lost) {
    report("ServerLost", "it did not come back, and others are started in its place; check it");
  }
  if (mark.is_down() && !seen.waiting_daemon_set.empty()) {
    report("DaemonSetWaits",
           fmt::format("the DaemonSet {} is being updated, and counts this node as unavailable; "
                       "raise its maxUnavailable to a number, not a percentage, above that of the "
                       "nodes that are off, which "
                       "get the new pod when they next start",
                       seen.waiting_daemon_set));
  }
  if (node < site_->servers.size()) {
    wake_tests_->report_problems(node, problems);
  }
  if (node >= site_->servers.size() || mark.keeps_cordoned()) {
    return;
  }
  if (!seen.is_known) {
    report("UnknownServer",
           fmt::format("{}; check the site file's `nodes`, or else its power and edgewise/power",
                       why_it_is_unusable(node)));
  } else if (!seen.is_ready) {
    report("NodeNotReady", "edgewise did not stop it, and counts on the others; check it");
  } else if (!seen.taint.empty()) {
    report("NodeTainted",
           fmt::format("its taint {} keeps tenants off, so it is not counted as room; check it, or "
                       "run `edgewise init --update` and plan again",
                       seen.taint));
  }
}

std::span<const ServerObservation> NodeControl::observe(const Observation& observation,
                                                        const Conditions& conditions, Seconds now,
                                                        Decision& decision) {
  const std::size_t servers = site_->servers.size();
  begin_step(observation, now, decision);
  conditions_ = conditions;
  decision.servers.resize(servers);
  for (std::size_t node = 0; node < view_.size(); ++node) {
    const NodeObservation& seen = observation.nodes[node];
    if (options_.takes_servers_out && seen.is_known) {
      stages_->follow(node);
    }
    // What becomes of that node is not known yet.
    conditions_.is_in_doubt |=
        seen.hook.call == Hook::stop && seen.hook.result == HookObservation::Result::running;
    if (node < servers) {
      cycles_.observe(node, seen.mark, now);
    }
    const ServerReport report = view_node(node);
    if (node < servers) {
      decision.servers[node] = report;
    }
    if (node < servers && has_node_scaler_) {
      view_[node].reserved = observation.servers[node].reserved;
      view_[node].pods = observation.servers[node].pods;
    }
    report_problems(node, decision.problems);
  }
  return std::span(view_).first(servers);
}

}  // namespace edgewise
