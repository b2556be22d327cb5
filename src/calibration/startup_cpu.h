#pragma once

#include <optional>
#include <vector>

#include "model/units.h"

namespace edgewise {

struct CpuReading {
  Seconds time = 0;
  Seconds cpu_s = 0;  // since its container started
};

// How long pods take to become ready.
struct StartupRange {
  Seconds least_s = 0;
  Seconds most_s = 0;
};

// The cores that a container used until it was ready, from its first readings. Its counter starts
// at zero, so what it used before the first of them counts too. Nothing if they end too soon.
std::optional<double> startup_cores(const std::vector<CpuReading>& readings,
                                    const StartupRange& startup);

}  // namespace edgewise
