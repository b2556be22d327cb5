#include "calibration/startup_cpu.h"

#include <algorithm>

namespace edgewise {
namespace {

double cores_between(const CpuReading& from, const CpuReading& to) {
  return (to.cpu_s - from.cpu_s) / (to.time - from.time);
}

}  // namespace

std::optional<double> startup_cores(const std::vector<CpuReading>& readings,
                                    const StartupRange& startup) {
  if (readings.size() < 2 || !std::ranges::is_sorted(readings, {}, &CpuReading::cpu_s)) {
    return std::nullopt;
  }
  // It started at some time within a scrape interval before the first reading.
  const CpuReading start{.time = readings[0].time - (readings[1].time - readings[0].time) / 2};
  const auto first_from = [&](Seconds time) {
    return std::ranges::lower_bound(readings, time, {}, &CpuReading::time);
  };
  const auto ready = first_from(readings[0].time + startup.most_s);
  const auto later = ready == readings.end() ? ready : first_from(ready->time + minute_s);
  if (later == readings.end()) {
    return std::nullopt;
  }
  // What it used on requests before that reading is taken off, at the rate that follows.
  const Seconds startup_s = std::max(1.0, (startup.least_s + startup.most_s) / 2);
  const Seconds serving_s = ready->time - start.time - startup_s;
  const Seconds cpu_s = ready->cpu_s - cores_between(*ready, *later) * serving_s;

  // A pod with no readiness probe is ready long before it has done starting.
  double most_cores = cores_between(start, readings[0]);
  for (auto reading = readings.begin(); reading != later; ++reading) {
    most_cores = std::max(most_cores, cores_between(*reading, *std::next(reading)));
  }
  return std::clamp(cpu_s / startup_s, 0.0, std::max(0.0, most_cores));
}

}  // namespace edgewise
