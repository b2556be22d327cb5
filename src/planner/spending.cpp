#include "planner/spending.h"

#include <algorithm>
#include <cmath>

#include "model/capacity.h"
#include "planner/score.h"

namespace edgewise {
namespace {

TenantTrial spending_of(double misses, double offered, double allowed, double unavoidable) {
  // Where the SLO allows less than one miss, the first one breaks it.
  const double budget = std::max((allowed - unavoidable) * offered, 0.5);
  return {.spent = std::max(0.0, misses - unavoidable * offered) / budget,
          .noise = std::sqrt(std::max(0.0, misses)) / budget};
}

TenantTrial worst_stretch(const Site& site, const Tenant& tenant,
                          const std::vector<TenantMinute>& minutes, std::size_t first) {
  std::vector<RequestCounts> hours;
  for (std::size_t minute = first; minute < minutes.size(); minute += 60) {
    hours.push_back(requests_in(minutes, minute, minute + 60));
  }
  const std::size_t length =
      std::min(hours.size(), std::clamp<std::size_t>(hours.size() / 4, 24, 48));
  const UnavoidableMisses unavoidable = unavoidable_misses(site, tenant);

  TenantTrial worst;
  for (std::size_t from = 0; from + length <= hours.size(); ++from) {
    RequestCounts counts;
    for (std::size_t hour = from; hour < from + length; ++hour) {
      counts += hours[hour];
    }
    worst = std::ranges::max(
        {worst,
         spending_of(counts.late + counts.lost, counts.offered, 1 - tenant.slo.within,
                     unavoidable.late),
         spending_of(counts.lost, counts.offered, tenant.slo.loss, unavoidable.lost)},
        {}, &TenantTrial::spent);
  }
  return worst;
}

}  // namespace

SiteTrial judge_trial(const Site& site, const Recording& recording, const Window& window) {
  const Score score = score_of(site, recording, window);
  SiteTrial trial{
      .energy_kwh = score.energy_kwh, .pod_hours = score.pod_hours, .slo_met = score.slo_met};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    trial.tenants.push_back(worst_stretch(site, site.tenants[tenant], recording.tenants[tenant],
                                          recording.minute_at(window.start)));
    trial.tenants.back().pod_hours = score.tenants[tenant].pod_hours;
  }
  return trial;
}

}  // namespace edgewise
