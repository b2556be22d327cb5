#include "planner/replay/score.h"

#include <algorithm>

namespace edgewise {
namespace {

double share_within(const RequestCounts& counts) {
  return counts.offered > 0 ? counts.within / counts.offered : 1;
}

double share_lost(const RequestCounts& counts) {
  return counts.offered > 0 ? counts.lost / counts.offered : 0;
}

struct Block {
  std::size_t first_minute;
  RequestCounts counts;
};

// Blocks of `length_s` from minute `first` on. The last is moved back to be a whole one.
std::vector<Block> blocks_of(const std::vector<TenantMinute>& minutes, std::size_t first,
                             Seconds length_s) {
  const auto length = static_cast<std::size_t>(
      std::clamp(length_s / minute_s, 1.0, static_cast<double>(minutes.size() - first)));
  std::vector<Block> blocks;
  for (std::size_t block = first; block < minutes.size(); block += length) {
    const std::size_t from = std::min(block, minutes.size() - length);
    blocks.push_back({from, requests_in(minutes, from, from + length)});
  }
  return blocks;
}

Block worst_of(const std::vector<Block>& blocks) {
  return std::ranges::min(blocks, {},
                          [](const Block& block) { return share_within(block.counts); });
}

bool meets(const Slo& slo, const RequestCounts& counts) {
  // 99.9% is not a binary fraction, yet 999 of 1,000 meets it.
  constexpr double rounding = 1e-12;
  return share_within(counts) >= slo.within - rounding && share_lost(counts) <= slo.loss + rounding;
}

TenantScore score_tenant(const Slo& slo, const Recording& recording,
                         const std::vector<TenantMinute>& minutes, std::size_t first) {
  TenantScore score{.requests = requests_in(minutes, first, minutes.size())};
  score.within = share_within(score.requests);
  score.loss = share_lost(score.requests);
  for (const Block& window : blocks_of(minutes, first, slo.window_s.value_or(never))) {
    score.slo_met = score.slo_met && meets(slo, window.counts);
    score.worst_window_within = std::min(score.worst_window_within, share_within(window.counts));
    score.worst_window_loss = std::max(score.worst_window_loss, share_lost(window.counts));
  }
  constexpr double no_budget = 1e-9;
  score.budget_spent =
      std::max((1 - score.worst_window_within) / std::max(no_budget, 1 - slo.within),
               score.worst_window_loss / std::max(no_budget, slo.loss));
  const Block worst_hour = worst_of(blocks_of(minutes, first, hour_s));
  score.worst_hour_within = share_within(worst_hour.counts);
  score.worst_hour_start = recording.start_of(worst_hour.first_minute);
  score.worst_day_within = share_within(worst_of(blocks_of(minutes, first, day_s)).counts);

  Seconds pod_s = 0;
  for (std::size_t minute = first; minute < minutes.size(); ++minute) {
    pod_s += minutes[minute].pod_s;
    score.pod_starts += minutes[minute].pod_starts;
  }
  score.pod_hours = pod_s / hour_s;
  return score;
}

// Of the energy that was used from minute `first` on.
double charge_for(const std::optional<Tariff>& tariff, const std::string& zone,
                  const Recording& recording, std::size_t first) {
  if (!tariff) {
    return 0;
  }
  const std::vector<double> per_kwh =
      tariff->by_minute(zone, recording.origin + recording.start, recording.minutes());
  double charge = 0;
  for (std::size_t minute = first; minute < recording.minutes(); ++minute) {
    charge += per_kwh[minute] * recording.site[minute].joules / joules_per_kwh;
  }
  return charge;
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
    total.joules_on_typical_curve += recording.site[minute].joules_on_typical_curve;
    total.server_s += recording.site[minute].server_s;
    score.power_cycles += recording.site[minute].boots;
  }
  score.energy_kwh = total.joules / joules_per_kwh;
  score.kwh_on_typical_curve = total.joules_on_typical_curve / joules_per_kwh;
  score.cost = charge_for(site.price_per_kwh, site.timezone, recording, first);
  score.co2_kg = charge_for(site.co2_g_per_kwh, site.timezone, recording, first) / 1e3;
  score.server_hours = total.server_s / hour_s;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    score.tenants.push_back(
        score_tenant(site.tenants[tenant].slo, recording, recording.tenants[tenant], first));
    score.slo_met = score.slo_met && score.tenants.back().slo_met;
    score.pod_hours += score.tenants.back().pod_hours;
  }
  for (const std::vector<TenantMinute>& minutes : recording.other_pods) {
    OtherPodsScore& other = score.other_pods.emplace_back();
    for (const TenantMinute& minute : std::span(minutes).subspan(first)) {
      other.pod_hours += minute.pod_s / hour_s;
      other.pending_hours += minute.pending_s / hour_s;
    }
  }
  return score;
}

}  // namespace edgewise
