#include "planner/score.h"

#include <algorithm>

namespace edgewise {
namespace {

double share_within(const RequestCounts& counts) {
  return counts.offered > 0 ? counts.within / counts.offered : 1;
}

// The worst of the blocks of `length` minutes from `first` on, as its share within and its first
// minute. The last block is moved back to be a whole one.
std::pair<double, std::size_t> worst_block(const std::vector<TenantMinute>& minutes,
                                           std::size_t first, std::size_t length) {
  length = std::min(length, minutes.size() - first);
  std::pair<double, std::size_t> worst{1, first};
  for (std::size_t block = first; block < minutes.size(); block += length) {
    const std::size_t from = std::min(block, minutes.size() - length);
    worst = std::min(worst, {share_within(requests_in(minutes, from, from + length)), from});
  }
  return worst;
}

TenantScore score_tenant(const Slo& slo, const Recording& recording,
                         const std::vector<TenantMinute>& minutes, std::size_t first) {
  TenantScore score{.requests = requests_in(minutes, first, minutes.size())};
  score.within = share_within(score.requests);
  score.loss = score.requests.offered > 0 ? score.requests.lost / score.requests.offered : 0;
  // 99.9% is not a binary fraction, yet 999 of 1,000 meets it.
  constexpr double rounding = 1e-12;
  score.slo_met = score.within >= slo.within - rounding && score.loss <= slo.loss + rounding;

  const auto [worst_hour, its_minute] = worst_block(minutes, first, 60);
  score.worst_hour_within = worst_hour;
  score.worst_hour_start = recording.start_of(its_minute);
  score.worst_day_within = worst_block(minutes, first, 1440).first;

  Seconds pod_s = 0;
  for (std::size_t minute = first; minute < minutes.size(); ++minute) {
    pod_s += minutes[minute].pod_s;
    score.pod_starts += minutes[minute].pod_starts;
  }
  score.pod_hours = pod_s / hour_s;
  return score;
}

}  // namespace

RequestCounts requests_in(const std::vector<TenantMinute>& minutes, std::size_t from,
                          std::size_t to) {
  RequestCounts counts;
  for (std::size_t minute = from; minute < std::min(to, minutes.size()); ++minute) {
    counts += minutes[minute].requests;
  }
  return counts;
}

Score score_of(const Site& site, const Recording& recording, const Window& window) {
  const std::size_t first = recording.minute_at(window.start);
  Score score{.hours = (window.end - window.start) / hour_s};
  SiteMinute total;
  for (std::size_t minute = first; minute < recording.minutes(); ++minute) {
    total.joules += recording.site[minute].joules;
    total.server_s += recording.site[minute].server_s;
    score.power_cycles += recording.site[minute].boots;
  }
  score.energy_kwh = total.joules / joules_per_kwh;
  score.server_hours = total.server_s / hour_s;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    score.tenants.push_back(
        score_tenant(site.tenants[tenant].slo, recording, recording.tenants[tenant], first));
    score.slo_met = score.slo_met && score.tenants.back().slo_met;
    score.pod_hours += score.tenants.back().pod_hours;
  }
  return score;
}

}  // namespace edgewise
