#pragma once

#include "cli/usage_io.h"
#include "packing/placement/methods.h"

namespace edgewise::packing {

struct PackFlags {
  std::optional<std::string> instance;
  std::optional<int> effort;
  UsageOptions usage;
  std::vector<std::string> capacities;
  std::optional<std::string> method;
  std::optional<std::string> overload;
  std::vector<std::string> thresholds;
  std::optional<int> servers;
  std::optional<std::string> from;
  std::optional<int> most_moves;
  std::vector<std::string> apart;
};

std::vector<Flag> pack_flags(PackFlags& flags);

// Throws InputError on flags that are missing, or that do not go together.
void check_pack_flags(const PackFlags& flags);

double parse_capacity(std::string_view text);  // throws ValueError

// What `--threshold sweep` tries.
std::vector<double> usual_thresholds();

PlacementOptions placement_options(const PackFlags& flags,
                                   const std::vector<std::string>& workloads);

}  // namespace edgewise::packing
