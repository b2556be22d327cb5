#include "calibration/power_fit.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace edgewise {
namespace {

constexpr std::size_t least_readings = 10;

Watts median_of(std::vector<Watts> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct PowerLevel {
  double load = 0;
  Watts watts = 0;
  double readings = 0;
};

// A BMC now and then gives a reading that is far out.
PowerLevel level_of(const std::vector<WattsAtLoad>& readings) {
  std::vector<Watts> all(readings.size());
  std::ranges::transform(readings, all.begin(), &WattsAtLoad::watts);
  const Watts median = median_of(all);
  PowerLevel sums;
  for (const auto& [load, watts] : readings) {
    if (watts >= median / 2 && watts <= 2 * median) {
      sums = {sums.load + load, sums.watts + watts, sums.readings + 1};
    }
  }
  return {sums.load / sums.readings, sums.watts / sums.readings, sums.readings};
}

// The mean in each twentieth of the load. One that draws less than the last is pooled with it.
std::vector<PowerLevel> rising_levels(const std::vector<WattsAtLoad>& readings, PowerFit& fit) {
  constexpr double bands = 20;
  std::map<long, std::vector<WattsAtLoad>> by_band;
  for (const auto& [load, watts] : readings) {
    if (watts > 0 && std::isfinite(watts) && load >= 0) {
      by_band[std::lround(bands * std::min(load, 1.0))].push_back({std::min(load, 1.0), watts});
    }
  }
  std::vector<PowerLevel> levels;
  for (const auto& [band, own] : by_band) {
    if (own.size() < least_readings) {
      continue;
    }
    PowerLevel level = level_of(own);
    fit.lowest_load = levels.empty() ? level.load : fit.lowest_load;
    fit.highest_load = level.load;
    for (; !levels.empty() && levels.back().watts >= level.watts; levels.pop_back()) {
      const PowerLevel& last = levels.back();
      const double all = last.readings + level.readings;
      level = {(last.load * last.readings + level.load * level.readings) / all,
               (last.watts * last.readings + level.watts * level.readings) / all, all};
    }
    levels.push_back(level);
  }
  return levels;
}

Watts on_line(const PowerLevel& one, const PowerLevel& other, double load) {
  return std::lerp(one.watts, other.watts, (load - one.load) / (other.load - one.load));
}

// Past an end it goes on as it did over a stretch that is long enough to outweigh the noise.
Watts watts_at(const std::vector<PowerLevel>& levels, double load) {
  const auto above = std::ranges::upper_bound(levels, load, {}, &PowerLevel::load);
  if (above == levels.begin()) {
    const double far = levels.front().load + std::max(0.04, levels.front().load / 2);
    const auto other = std::ranges::lower_bound(levels, far, {}, &PowerLevel::load);
    return on_line(levels.front(), other == levels.end() ? levels.back() : *other, load);
  }
  if (above == levels.end()) {
    const double far = levels.back().load - 0.2;
    const auto other = std::ranges::upper_bound(levels, far, {}, &PowerLevel::load);
    return on_line(other == levels.begin() ? *other : *(other - 1), levels.back(), load);
  }
  return on_line(*(above - 1), *above, load);
}

std::vector<WattsAtLoad> curve_of(const std::vector<PowerLevel>& levels, const PowerFit& fit) {
  const Watts slack = std::max(1.0, 0.015 * *fit.peak);
  std::vector<WattsAtLoad> curve;
  bool is_bent = false;
  for (int tenth = 1; tenth < 10; ++tenth) {
    if (const double load = tenth / 10.0; load >= fit.lowest_load && load <= fit.highest_load) {
      const Watts watts = std::round(watts_at(levels, load));
      curve.push_back({load, watts});
      is_bent = is_bent || std::abs(watts - std::lerp(fit.idle, *fit.peak, load)) > slack;
    }
  }
  return is_bent ? curve : std::vector<WattsAtLoad>();
}

// A server whose kubelet alone is down goes on drawing much more.
std::optional<Watts> standby_of(std::vector<Watts> unseen, Watts idle) {
  std::erase_if(unseen, [&](Watts watts) { return watts < 0 || watts > idle / 2; });
  return unseen.size() < least_readings ? std::nullopt
                                        : std::optional(std::round(median_of(unseen)));
}

}  // namespace

std::optional<PowerFit> fit_power(const PowerReadings& readings) {
  constexpr double least_range = 0.08;
  constexpr double nearly_idle = 0.1;
  constexpr Watts most_in_a_site_file = 1e6;
  PowerFit fit;
  const std::vector<PowerLevel> levels = rising_levels(readings.on, fit);
  if (levels.empty()) {
    return std::nullopt;
  }
  if (levels.back().load - levels.front().load >= least_range) {
    fit.idle = std::round(watts_at(levels, 0));
    fit.peak = std::round(watts_at(levels, 1));
    fit.curve = curve_of(levels, fit);
  } else if (fit.lowest_load <= nearly_idle) {
    fit.idle = std::round(levels.front().watts);
  }
  if (fit.idle <= 0 || fit.peak.value_or(fit.idle) > most_in_a_site_file) {
    return std::nullopt;
  }
  fit.standby = standby_of(readings.unseen, fit.idle);
  return fit;
}

}  // namespace edgewise
