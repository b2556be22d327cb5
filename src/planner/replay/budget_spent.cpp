#include "planner/replay/budget_spent.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"
#include "planner/replay/score.h"

namespace edgewise {
namespace {

TenantTrial spending_of(double misses, double offered, double allowed, double unavoidable) {
  // Where the SLO allows less than one miss, the first one breaks it.
  const double budget = std::max((allowed - unavoidable) * offered, 0.5);
  return {.spent = std::max(0.0, misses - unavoidable * offered) / budget,
          .noise = std::sqrt(std::max(0.0, misses)) / budget};
}

// A tenant's stretches are made of whole blocks, and one begins with each block.
class Stretches {
 public:
  Stretches(const Site& site, std::size_t tenant, Seconds stretch_s)
      : tenant_(tenant),
        slo_(site.tenants[tenant].slo),
        unavoidable_(unavoidable_misses(site, site.tenants[tenant])) {
    const double minutes = std::min(stretch_s, slo_.window_s.value_or(never)) / minute_s;
    block_ = static_cast<std::size_t>(std::clamp(minutes, 1.0, 60.0));
    length_ = std::max<std::size_t>(static_cast<std::size_t>(minutes) / block_, 1);
  }

  TenantTrial worst(const Recording& recording, std::size_t first) const {
    std::vector<RequestCounts> blocks;
    for (std::size_t minute = first; minute < recording.minutes(); minute += block_) {
      blocks.push_back(requests_in(recording.tenants[tenant_], minute, minute + block_));
    }
    const std::size_t length = std::min(length_, blocks.size());
    TenantTrial worst{.worst_end = recording.end};
    for (std::size_t from = 0; from + length <= blocks.size(); ++from) {
      RequestCounts counts;
      for (const RequestCounts& more : std::span(blocks).subspan(from, length)) {
        counts += more;
      }
      if (const TenantTrial trial = spending_in(counts); trial.spent > worst.spent) {
        worst = trial;
        worst.worst_end =
            std::min(recording.end, recording.start_of(first + (from + length) * block_));
      }
    }
    return worst;
  }

  // In the last one that is over before `minute`; 0 if none is.
  double latest_spent(const Recording& recording, std::size_t first, std::size_t minute) const {
    const std::size_t blocks = (minute - first) / block_;
    if (blocks < length_) {
      return 0;
    }
    const std::size_t end = first + blocks * block_;
    return spending_in(requests_in(recording.tenants[tenant_], end - length_ * block_, end)).spent;
  }

 private:
  TenantTrial spending_in(const RequestCounts& counts) const {
    return std::ranges::max(
        spending_of(counts.late + counts.lost, counts.offered, 1 - slo_.within, unavoidable_.late),
        spending_of(counts.lost, counts.offered, slo_.loss, unavoidable_.lost), {},
        &TenantTrial::spent);
  }

  std::size_t tenant_;
  Slo slo_;
  UnavoidableMisses unavoidable_;
  std::size_t block_ = 0;   // in minutes
  std::size_t length_ = 0;  // in blocks
};

int fewest_servers_on(const Recording& recording) {
  double fewest = never;
  for (std::size_t minute = 0; minute < recording.minutes(); ++minute) {
    fewest = std::min(fewest, recording.site[minute].server_s / recording.length_of(minute));
  }
  return static_cast<int>(std::lround(fewest));
}

}  // namespace

Seconds stretch_for(const Window& window) {
  return hour_s * std::clamp(std::floor((window.end - window.start) / hour_s / 4), 24.0, 48.0);
}

SiteTrial judge_trial(const Site& site, const Recording& recording, const Window& window,
                      Seconds stretch_s) {
  const Score score = score_of(site, recording, window);
  SiteTrial trial{.energy_kwh = score.energy_kwh,
                  .cost = score.cost,
                  .pod_hours = score.pod_hours,
                  .boots = static_cast<double>(score.power_cycles),
                  .fewest_servers_on = fewest_servers_on(recording),
                  .slo_met = score.slo_met};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const std::size_t first = recording.minute_at(window.start);
    const auto minutes = std::span(recording.tenants[tenant]).subspan(first);
    const auto waits = [](const TenantMinute& minute) { return minute.pending_s > 0; };
    TenantTrial own = Stretches(site, tenant, stretch_s).worst(recording, first);
    own.pod_hours = score.tenants[tenant].pod_hours;
    own.starts_an_hour = static_cast<double>(score.tenants[tenant].pod_starts) / score.hours;
    own.fewest_replicas = std::ranges::min(minutes, {}, &TenantMinute::replicas).replicas;
    own.share_waiting = static_cast<double>(std::ranges::count_if(minutes, waits)) /
                        static_cast<double>(minutes.size());
    trial.was_full |=
        own.share_waiting > 0 || std::ranges::any_of(minutes, &TenantMinute::at_ceiling);
    trial.tenants.push_back(own);
  }
  for (const OtherPodsScore& other : score.other_pods) {
    trial.other_pods_waiting.push_back(other.share_waiting());
  }
  return trial;
}

Referee spending_referee(const Site& site, const Window& window, std::vector<double> limits) {
  std::vector<Stretches> stretches;
  stretches.reserve(limits.size());
  for (std::size_t tenant = 0; tenant < limits.size(); ++tenant) {
    stretches.emplace_back(site, tenant, stretch_for(window));
  }
  return [stretches = std::move(stretches), limits = std::move(limits), start = window.start](
             const Recording& so_far, std::size_t minute) {
    // The sums here are taken in another order than those of `judge_trial`.
    constexpr double rounding = 1e-6;
    return !std::ranges::equal(stretches, limits, [&](const Stretches& own, double limit) {
      return own.latest_spent(so_far, so_far.minute_at(start), minute) <= limit + rounding;
    });
  };
}

}  // namespace edgewise
