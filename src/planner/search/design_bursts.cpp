#include "planner/search/design_bursts.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"

namespace edgewise {
namespace {

// The level before a burst is the mean of a quarter of an hour that ends this much earlier.
constexpr Seconds onset_s = 3 * minute_s;
constexpr Seconds level_s = 15 * minute_s;

struct Burst {
  Seconds time = 0;
  double level = 0;  // both in requests a second
  double rise = 0;
};

double mean_rate(const Demand& demand, Seconds from, Seconds length_s) {
  return demand.requests_between(from, from + length_s) / length_s;
}

// The last day is counted if at least half of it is there. A day with no burst is left out.
std::vector<Burst> largest_of_each_day(const Demand& demand, Seconds length_s) {
  std::vector<Burst> bursts(static_cast<std::size_t>(std::lround(length_s / day_s)));
  const Seconds warm_until = fitted_window({.length_s = length_s}).start;
  for (std::size_t minute = 0; minute_s * static_cast<double>(minute + 1) <= length_s; ++minute) {
    const Seconds time = minute_s * static_cast<double>(minute);
    const Seconds from = time - onset_s - level_s;
    const auto day = static_cast<std::size_t>(time / day_s);
    if (time < warm_until || day >= bursts.size() ||
        !demand.is_known_between(from, time + minute_s)) {
      continue;
    }
    const double level = mean_rate(demand, from, level_s);
    if (const double rise = mean_rate(demand, time, minute_s) - level; rise > bursts[day].rise) {
      bursts[day] = {time, level, rise};
    }
  }
  std::erase_if(bursts, [](const Burst& burst) { return burst.rise == 0; });
  return bursts;
}

// Twice the median day's. Over twelve public traces, about one stretch of two days in thirty had a
// larger one. Bursts that are all alike, such as a timer's, are not expected to double.
double design_rise(std::vector<Burst> bursts) {
  constexpr double most_deviations = 5;
  std::ranges::sort(bursts, {}, &Burst::rise);
  const double median = (bursts[bursts.size() / 2].rise + bursts[(bursts.size() - 1) / 2].rise) / 2;
  double squares = 0;
  for (const Burst& burst : bursts) {
    squares += (burst.rise - median) * (burst.rise - median);
  }
  const double deviation = std::sqrt(squares / static_cast<double>(bursts.size()));
  return median + std::min(median, most_deviations * deviation);
}

Series counts_of(const Demand& demand, UnixTime history_start) {
  Series counts{.start = history_start + demand.start_of(0),
                .interval_s = demand.start_of(1) - demand.start_of(0)};
  for (std::size_t interval = 0; interval < demand.intervals(); ++interval) {
    counts.values.push_back(demand.is_known(interval)
                                ? std::optional(demand.rate(interval) * counts.interval_s)
                                : std::nullopt);
  }
  return counts;
}

Demand with_raised_bursts(const Demand& demand, const History& past, double most_rate) {
  // By then a server that was started for it is at work.
  constexpr Seconds lasts_s = 10 * minute_s;
  // A day that had next to no burst says nothing of the shape of one.
  constexpr double most_factor = 4;
  const std::vector<Burst> bursts = largest_of_each_day(demand, past.length_s);
  if (bursts.empty()) {
    return demand;
  }
  const double rise = design_rise(bursts);
  Series counts = counts_of(demand, past.start);
  for (const Burst& burst : bursts) {
    const double factor = std::min(rise / burst.rise, most_factor);
    for (std::size_t interval = demand.interval_at(burst.time - onset_s);
         factor > 1 && interval <= demand.interval_at(burst.time + lasts_s); ++interval) {
      const double rate = demand.rate(interval);
      const double raised = std::min(std::lerp(burst.level, rate, factor), most_rate);
      // The last rate before a gap goes on throughout it.
      const std::size_t next = std::min(interval + 1, demand.intervals() - 1);
      if (demand.is_known(interval) && demand.is_known(next) && raised > rate) {
        counts.values[interval] = raised * counts.interval_s;
      }
    }
  }
  return {counts, past.start, 1};
}

}  // namespace

History with_design_bursts(const Site& site, History past) {
  // The operator's maximum of replicas says how much demand there can be.
  constexpr double highest_load = 0.7;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const double most_rate = highest_load * tenant.max_replicas * saturated_rate(site, tenant);
    past.demand[index] = with_raised_bursts(past.demand[index], past, most_rate);
  }
  return past;
}

}  // namespace edgewise
