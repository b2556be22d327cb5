#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "packing/placement/placement.h"

namespace edgewise::packing {

enum class PlacementMethod : std::uint8_t { peak, p95, tdacp, best_fit, soft_peak };

// In the order of PlacementMethod's values.
std::vector<std::string_view> placement_method_names();
std::string_view name_of(PlacementMethod method);
PlacementMethod placement_method_named(std::string_view name);  // throws ValueError

inline constexpr double papers_threshold = 0.25;

struct PlacementOptions {
  PlacementMethod method = PlacementMethod::soft_peak;
  Apart apart;
  std::uint64_t seed = 1;
  std::vector<double> thresholds{papers_threshold};  // tdacp takes the one with the fewest servers

  // Only for soft-peak.
  double overload = 0.01;
  std::optional<int> servers;  // instead of the count that the overload target asks for
  std::optional<Placement> from;
  int most_moves = 0;
};

struct Placed {
  Placement placement;
  std::optional<double> threshold;  // that tdacp took
  std::map<int, double> validated;  // the overload of each count that soft-peak tried
};

// No workload is larger than a server.
Placed place(const Loads& loads, const PlacementOptions& options);

}  // namespace edgewise::packing
