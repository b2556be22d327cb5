#include "live/observe/shadow_replay.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/number_text.h"
#include "live/observe/energy_tally.h"
#include "planner/replay/replay.h"
#include "policy/control_options.h"

namespace edgewise {
namespace {

constexpr Seconds remembered_s = day_s;
constexpr int fewest_steps_between_replays = 4;
// So the replays take a fiftieth of a core at most, which is the controller's CPU request.
constexpr int pause_per_replay_time = 50;
// At the default interval, latency is judged over the last hour, and once there are ten minutes.
constexpr std::size_t steps_judged = 240;
constexpr std::size_t fewest_steps_judged = 40;
constexpr double fewest_requests_judged = 1000;

Demand demand_of(const StandalonePlan& plan, Seconds start,
                 std::vector<std::optional<double>> rates) {
  const Seconds interval_s = plan.site.metrics.interval_s;
  if (std::ranges::none_of(rates, [](const auto& rate) { return rate.has_value(); })) {
    rates.front() = 0;
  }
  return {
      {plan.history_start + start, interval_s, std::move(rates)}, plan.history_start, interval_s};
}

History history_of(const StandalonePlan& plan, const std::deque<LiveInterval>& intervals,
                   const Window& window, Seconds start) {
  const auto demand_by = [&](auto rate_in) {
    std::vector<std::optional<double>> rates(intervals.size());
    std::ranges::transform(intervals, rates.begin(), rate_in);
    return demand_of(plan, start, std::move(rates));
  };
  History history{.start = plan.history_start, .length_s = window.end};
  for (std::size_t tenant = 0; tenant < plan.site.tenants.size(); ++tenant) {
    history.demand.push_back(
        demand_by([&](const LiveInterval& one) { return one.tenants[tenant].rate; }));
  }
  for (std::size_t other = 0; other < plan.site.other_pods.size(); ++other) {
    history.other_pods.push_back(
        demand_by([&](const LiveInterval& one) { return one.other_pods[other]; }));
  }
  return history;
}

// Follows the servers through the replay, and counts what they saved from `from` on.
void count_servers(const StandalonePlan& plan, const Recording& replayed, Seconds from,
                   ShadowOutcome& outcome) {
  using Stage = PowerMark::Stage;
  const Site& site = plan.site;
  std::vector<double> joules(replayed.minutes());
  std::vector<std::pair<Seconds, Stage>> states(site.servers.size(), {replayed.start, Stage::on});
  const auto leave_state = [&](std::size_t server, Seconds time) {
    const auto [since, stage] = states[server];
    const Watts saved = watts_saved_in(site.servers[server], stage);
    if (const Seconds counted_from = std::max(since, from); counted_from < time) {
      replayed.spread(counted_from, time, [&](std::size_t minute, Seconds part_s) {
        joules[minute] += saved * part_s;
      });
    }
  };
  for (const auto& [time, server, state] : replayed.server_events) {
    leave_state(server, time);
    const Stage powered = state == ServerState::booting ? Stage::booting : Stage::on;
    states[server] = {time, state == ServerState::off ? Stage::off : powered};
  }
  for (std::size_t server = 0; server < states.size(); ++server) {
    leave_state(server, replayed.end);
    outcome.is_off.push_back(states[server].second == Stage::off);
  }
  for (std::size_t minute = 0; minute < joules.size(); ++minute) {
    if (joules[minute] != 0) {
      add_saving(site, plan.history_start + replayed.start_of(minute), joules[minute],
                 outcome.saved);
    }
  }
}

double share_missed(const RequestCounts& requests) {
  return (requests.late + requests.lost) / requests.offered;
}

// The bounds are wider than those of `plan`'s own check, as an hour is noisier than a week.
std::string drift_between(const Tenant& tenant, const RequestCounts& live,
                          std::optional<Seconds> live_latency_s, const RequestCounts& replayed) {
  constexpr double latency_factor = 1.3;
  constexpr const char* remedy = "run `edgewise init --update`, and plan again";
  if (std::min(live.offered, replayed.offered) < fewest_requests_judged) {
    return "";
  }
  if (const auto replayed_s = replayed.mean_latency_s();
      live_latency_s && replayed_s &&
      std::max(*live_latency_s, *replayed_s) >
          latency_factor * std::min(*live_latency_s, *replayed_s)) {
    return fmt::format("its mean latency is {:.0f} ms, where the model has {:.0f} ms; {}",
                       *live_latency_s * 1000, *replayed_s * 1000, remedy);
  }
  if (share_missed(live) > 2 * share_missed(replayed) + (1 - tenant.slo.within)) {
    return fmt::format("{} of its requests are late or lost, where the model has {}; {}",
                       share_text(share_missed(live)), share_text(share_missed(replayed)), remedy);
  }
  return "";
}

std::string drift_of(const Site& site, std::size_t tenant,
                     const std::deque<LiveInterval>& intervals, const Recording& replayed) {
  if (intervals.size() < fewest_steps_judged) {
    return "";
  }
  const std::size_t steps = std::min(intervals.size(), steps_judged);
  RequestCounts live;
  RequestCounts timed;
  for (std::size_t step = intervals.size() - steps; step < intervals.size(); ++step) {
    const LiveInterval::OfTenant& seen = intervals[step].tenants[tenant];
    live += seen.requests;
    timed += seen.has_latency ? seen.requests : RequestCounts();
  }
  const Seconds from = replayed.end - static_cast<double>(steps) * site.metrics.interval_s;
  RequestCounts modelled;
  for (std::size_t minute = replayed.minute_at(std::max(from, replayed.start));
       minute < replayed.minutes(); ++minute) {
    modelled += replayed.tenants[tenant][minute].requests;
  }
  return drift_between(site.tenants[tenant], live, timed.mean_latency_s(), modelled);
}

}  // namespace

std::optional<ShadowOutcome> replay_intervals(const StandalonePlan& plan,
                                              const std::deque<LiveInterval>& intervals,
                                              Seconds start, Seconds counted_until,
                                              const std::atomic<bool>& is_cancelled) {
  const Site& site = plan.as_written;
  const Window window{
      .warm_up = start,
      .start = start,
      .end = start + static_cast<double>(intervals.size()) * site.metrics.interval_s};
  const History history = history_of(plan, intervals, window, start);
  const std::optional<Recording> replayed = replay_unless_lost(
      site, history, window, plan.policy, {.keeps_events = true},
      [&](const Recording& /*so_far*/, std::size_t /*minute*/) { return is_cancelled.load(); });
  if (!replayed) {
    return std::nullopt;
  }
  ShadowOutcome outcome{.until = window.end};
  count_servers(plan, *replayed, counted_until, outcome);
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    outcome.drifts.push_back(drift_of(site, tenant, intervals, *replayed));
  }
  return outcome;
}

ShadowReplay::ShadowReplay(const StandalonePlan& plan, const Json& state)
    : plan_(&plan), would_save_(saving_from_state(state)) {}

Json ShadowReplay::state() const {
  return saving_state(would_save_);
}

Seconds ShadowReplay::end() const {
  return start_ + static_cast<double>(intervals_.size()) * plan_->site.metrics.interval_s;
}

// Steps are not quite an interval apart, so one may stand for two intervals, or for none.
void ShadowReplay::record(LiveInterval interval, Seconds now) {
  const Seconds interval_s = plan_->site.metrics.interval_s;
  if (intervals_.empty() || now - end() > steps_to_be_sure * interval_s + 5) {
    intervals_.clear();
    start_ = now - interval_s;
  }
  while (end() + interval_s / 2 <= now) {
    intervals_.push_back(interval);
    // Its requests were counted once.
    for (LiveInterval::OfTenant& tenant : interval.tenants) {
      tenant.requests = {};
    }
  }
  while (end() - start_ > remembered_s) {
    intervals_.pop_front();
    start_ += interval_s;
  }
}

void ShadowReplay::take_outcome() {
  if (std::optional<ShadowOutcome> outcome = running_.get()) {
    would_save_ += outcome->saved;
    latest_ = std::move(outcome);
  }
}

void ShadowReplay::add(LiveInterval interval, Seconds now) {
  record(std::move(interval), now);
  if (running_.valid() && running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    take_outcome();
  }
  const Seconds counted_until = latest_ ? std::max(latest_->until, start_) : start_;
  if (running_.valid() || Clock::now() < next_replay_.load() ||
      end() - counted_until < fewest_steps_between_replays * plan_->site.metrics.interval_s) {
    return;
  }
  running_ =
      std::async(std::launch::async, [this, intervals = intervals_, start = start_, counted_until] {
        const Clock::time_point began = Clock::now();
        auto outcome = replay_intervals(*plan_, intervals, start, counted_until, is_cancelled_);
        next_replay_ = began + (Clock::now() - began) * pause_per_replay_time;
        return outcome;
      });
}

}  // namespace edgewise
