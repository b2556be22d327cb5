#pragma once

#include <cstdint>
#include <map>

#include "packing/placement/placement.h"

namespace edgewise::packing {

struct ServerCount {
  int servers = 0;                  // with the margin
  std::map<int, double> validated;  // the overload of each count that was tried
};

// How many servers soft-peak needs to keep the overload of days to come within `target`. The loads
// are cut into three blocks, and each is judged under a placement fitted on the other two.
ServerCount choose_server_count(const Loads& loads, double target, const Apart& apart,
                                std::uint64_t seed);

}  // namespace edgewise::packing
