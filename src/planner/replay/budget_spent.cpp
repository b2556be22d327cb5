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

TenantTrial worst_stretch(const Site& site, std::size_t index, const Recording& recording,
                          std::size_t first, Seconds stretch_s) {
  const Tenant& tenant = site.tenants[index];
  stretch_s = std::min(stretch_s, tenant.slo.window_s.value_or(never));
  const auto block = static_cast<std::size_t>(std::clamp(stretch_s / minute_s, 1.0, 60.0));
  std::vector<RequestCounts> blocks;
  for (std::size_t minute = first; minute < recording.minutes(); minute += block) {
    blocks.push_back(requests_in(recording.tenants[index], minute, minute + block));
  }
  const std::size_t length = std::clamp<std::size_t>(
      static_cast<std::size_t>(stretch_s / minute_s) / block, 1, blocks.size());
  const UnavoidableMisses unavoidable = unavoidable_misses(site, tenant);

  TenantTrial worst{.worst_end = recording.end};
  for (std::size_t from = 0; from + length <= blocks.size(); ++from) {
    RequestCounts counts;
    for (const RequestCounts& more : std::span(blocks).subspan(from, length)) {
      counts += more;
    }
    const TenantTrial trial = std::ranges::max(
        spending_of(counts.late + counts.lost, counts.offered, 1 - tenant.slo.within,
                    unavoidable.late),
        spending_of(counts.lost, counts.offered, tenant.slo.loss, unavoidable.lost), {},
        &TenantTrial::spent);
    if (trial.spent > worst.spent) {
      worst = trial;
      worst.worst_end =
          std::min(recording.end, recording.start_of(first + (from + length) * block));
    }
  }
  return worst;
}

}  // namespace

Seconds stretch_for(const Window& window) {
  return hour_s * std::clamp(std::floor((window.end - window.start) / hour_s / 4), 24.0, 48.0);
}

SiteTrial judge_trial(const Site& site, const Recording& recording, const Window& window,
                      Seconds stretch_s) {
  const Score score = score_of(site, recording, window);
  SiteTrial trial{.energy_kwh = score.energy_kwh,
                  .pod_hours = score.pod_hours,
                  .boots = static_cast<double>(score.power_cycles),
                  .slo_met = score.slo_met};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    trial.tenants.push_back(
        worst_stretch(site, tenant, recording, recording.minute_at(window.start), stretch_s));
    trial.tenants.back().pod_hours = score.tenants[tenant].pod_hours;
    trial.was_full |= std::ranges::any_of(
        std::span(recording.tenants[tenant]).subspan(recording.minute_at(window.start)),
        [](const TenantMinute& minute) { return minute.pending_s > 0 || minute.at_ceiling; });
  }
  for (const OtherPodsScore& other : score.other_pods) {
    trial.other_pods_waiting.push_back(other.share_waiting());
  }
  return trial;
}

}  // namespace edgewise
