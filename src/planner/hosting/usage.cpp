#include "planner/hosting/usage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"

namespace edgewise {
namespace {

// Intervals from `start` that are over by `time`.
double whole_intervals(UnixTime start, Seconds interval_s, UnixTime time) {
  return std::max(0.0, std::floor((time - start) / interval_s + 1e-9));
}

UnixTime end_of_the_past(const Scenario& scenario) {
  return scenario.history.start + scenario.held_out.warm_up;
}

}  // namespace

packing::Usage workload_cores(const Scenario& scenario) {
  const Series& finest =
      std::ranges::min_element(scenario.workloads, {}, [](const Workload& workload) {
        return workload.cores.interval_s;
      })->cores;
  const History& history = scenario.history;
  packing::Usage usage{.interval_s = finest.interval_s};
  usage.start = finest.start +
                finest.interval_s * whole_intervals(finest.start, finest.interval_s, history.start);
  usage.samples = static_cast<std::size_t>(
      std::ceil((history.start + history.length_s - usage.start) / usage.interval_s - 1e-9));
  constexpr std::size_t most_samples = 50'000'000;
  if (usage.samples * scenario.workloads.size() > most_samples) {
    throw InputError(
        fmt::format("workloads: at the shortest of their intervals, {}, they are past the limit of "
                    "{} samples; export them at a longer one",
                    format_duration(usage.interval_s), most_samples));
  }
  for (const Workload& workload : scenario.workloads) {
    const Series& cores = workload.cores;
    usage.names.push_back(workload.name);
    for (std::size_t sample = 0; sample < usage.samples; ++sample) {
      const auto own = static_cast<std::size_t>(
          whole_intervals(cores.start, cores.interval_s, usage.time_of(sample)));
      const std::optional<double> value = cores.values[std::min(own, cores.values.size() - 1)];
      usage.values.push_back(static_cast<float>(value.value_or(std::nan(""))));
    }
  }
  return usage;
}

packing::Stretch fitted_samples(const Scenario& scenario, const packing::Usage& cores) {
  UnixTime end = end_of_the_past(scenario);
  for (const Workload& workload : scenario.workloads) {
    const auto& [start, interval_s, values] = workload.cores;
    end = std::min(
        end, start + interval_s * whole_intervals(start, interval_s, end_of_the_past(scenario)));
  }
  return {0, static_cast<std::size_t>(whole_intervals(cores.start, cores.interval_s, end))};
}

std::optional<double> fitted_peak(const Scenario& scenario, const Series& series) {
  const auto intervals_until = [&](UnixTime time) {
    return std::min(series.values.size(), static_cast<std::size_t>(whole_intervals(
                                              series.start, series.interval_s, time)));
  };
  std::optional<double> peak;
  for (std::size_t at = intervals_until(scenario.history.start);
       at < intervals_until(end_of_the_past(scenario)); ++at) {
    peak = std::max(peak, series.values[at]);
  }
  return peak;
}

}  // namespace edgewise
