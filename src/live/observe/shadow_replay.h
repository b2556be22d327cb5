#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <future>

#include "live/runtime/status.h"
#include "outputs/plan/plan_file.h"
#include "world/recording.h"

namespace edgewise {

// What the live site did in one metrics interval.
struct LiveInterval {
  struct OfTenant {
    std::optional<double> rate;  // requests a second
    RequestCounts requests;      // all zero if no query counts them
    bool has_latency = false;
  };

  std::vector<OfTenant> tenants;
  std::vector<int> other_pods;
};

// The plan's replay of some intervals, from `start`.
struct ShadowOutcome {
  Seconds until = 0;
  Saving saved;                     // since `counted_until`
  std::vector<bool> is_off;         // each server, at the end
  std::vector<std::string> drifts;  // each tenant's; empty if its latency is as replayed
};

// Nothing if `is_cancelled` was set.
std::optional<ShadowOutcome> replay_intervals(const StandalonePlan& plan,
                                              const std::deque<LiveInterval>& intervals,
                                              Seconds start, Seconds counted_until,
                                              const std::atomic<bool>& is_cancelled);

// Replays the plan on the last day of live demand, again and again in the background. That shows
// what the plan would have done where it is only watched, and whether the model is still right
// where it runs. The replay starts with every server on, as a site does.
class ShadowReplay {
 public:
  ShadowReplay(const StandalonePlan& plan, const Json& state);
  ShadowReplay(const ShadowReplay&) = delete;
  ShadowReplay& operator=(const ShadowReplay&) = delete;
  ~ShadowReplay() { is_cancelled_ = true; }

  void add(LiveInterval interval, Seconds now);

  const std::optional<ShadowOutcome>& latest() const { return latest_; }
  const Saving& would_save() const { return would_save_; }
  Json state() const;

 private:
  using Clock = std::chrono::steady_clock;

  Seconds end() const;
  void record(LiveInterval interval, Seconds now);
  void take_outcome();

  const StandalonePlan* plan_;
  Seconds start_ = 0;  // of the first interval
  std::deque<LiveInterval> intervals_;
  std::optional<ShadowOutcome> latest_;
  Saving would_save_;

  std::atomic<bool> is_cancelled_ = false;
  std::atomic<Clock::time_point> next_replay_{};
  std::future<std::optional<ShadowOutcome>> running_;  // last, as its end is waited for
};

}  // namespace edgewise
