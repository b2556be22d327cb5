#include "packing/placement/study.h"

#include <algorithm>

namespace edgewise::packing {

SplitLoads::SplitLoads(std::span<const Resource> resources, std::size_t split) {
  const Usage& usage = resources.front().usage;
  const auto take = [&](Stretch stretch, std::vector<UnixTime>& times) {
    const std::vector<std::size_t> samples = recorded_samples(resources, stretch);
    for (const std::size_t sample : samples) {
      times.push_back(usage.time_of(sample));
    }
    return loads_at(resources, samples);
  };
  fitted = take({0, split}, fitted_times);
  held_out = take({split, usage.samples}, held_out_times);
}

Overloads overloads_of(const SplitLoads& loads, const Placement& placement) {
  Overloads overloads{.fitted = overload(loads.fitted, placement)};
  const std::vector<UnixTime>& times = loads.held_out_times;
  if (!times.empty()) {
    const auto first_day = static_cast<std::size_t>(
        std::ranges::lower_bound(times, times.front() + day_s) - times.begin());
    overloads.next_day = overload(loads.held_out.during({{0, first_day}}), placement);
    overloads.held_out = overload(loads.held_out, placement);
  }
  return overloads;
}

Trial try_method(const SplitLoads& loads, const PlacementOptions& options) {
  Trial trial{.method = options.method, .placed = place(loads.fitted, options)};
  trial.servers = count_servers(trial.placed.placement);
  trial.overload = overloads_of(loads, trial.placed.placement);
  return trial;
}

std::vector<Trial> sweep_thresholds(const SplitLoads& loads, PlacementOptions options) {
  options.method = PlacementMethod::tdacp;
  std::vector<Trial> trials;
  for (const double threshold : std::exchange(options.thresholds, {})) {
    options.thresholds = {threshold};
    trials.push_back(try_method(loads, options));
  }
  return trials;
}

std::vector<Trial> try_every_method(const SplitLoads& loads, const PlacementOptions& options) {
  std::vector<Trial> trials;
  for (const std::string_view name : placement_method_names()) {
    trials.push_back(try_method(loads, {.method = placement_method_named(name),
                                        .apart = options.apart,
                                        .seed = options.seed,
                                        .overload = options.overload}));
  }
  return trials;
}

std::vector<Oversized> find_oversized(std::span<const Resource> resources, Stretch stretch) {
  std::vector<Oversized> found;
  for (std::size_t resource = 0; resource < resources.size(); ++resource) {
    const auto& [usage, capacity] = resources[resource];
    for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
      const double peak = known_peak(usage.of(workload, stretch));
      if (peak > capacity * full_load) {
        found.push_back({workload, resource, peak});
      }
    }
  }
  return found;
}

}  // namespace edgewise::packing
