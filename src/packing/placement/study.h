#pragma once

#include <optional>
#include <span>
#include <vector>

#include "packing/placement/methods.h"

namespace edgewise::packing {

// The loads on both sides of a split, each with the times of its samples.
struct SplitLoads {
  SplitLoads(std::span<const Resource> resources, std::size_t split);

  std::vector<UnixTime> fitted_times;
  std::vector<UnixTime> held_out_times;
  Loads fitted;
  Loads held_out;
};

// Shares of server-intervals.
struct Overloads {
  double fitted = 0;
  std::optional<double> next_day;  // the first 24 hours of the held-out window
  std::optional<double> held_out;
};

struct Trial {
  PlacementMethod method = PlacementMethod::soft_peak;
  Placed placed;
  int servers = 0;
  Overloads overload;
};

Overloads overloads_of(const SplitLoads& loads, const Placement& placement);

// Places on the fitted window alone, and judges on both.
Trial try_method(const SplitLoads& loads, const PlacementOptions& options);

// TDACP at each threshold of `options`.
std::vector<Trial> sweep_thresholds(const SplitLoads& loads, PlacementOptions options);

// Every method from scratch, TDACP at the paper's threshold.
std::vector<Trial> try_every_method(const SplitLoads& loads, const PlacementOptions& options);

struct Oversized {
  std::size_t workload = 0;
  std::size_t resource = 0;
  double peak = 0;
};

// The workloads that use more than a whole server at some time in `stretch`.
std::vector<Oversized> find_oversized(std::span<const Resource> resources, Stretch stretch);

}  // namespace edgewise::packing
