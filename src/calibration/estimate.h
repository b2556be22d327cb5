#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/units.h"

namespace edgewise {

struct Estimate {
  double value = 0;
  std::optional<std::pair<double, double>> interval_95;  // none if the data is in one piece
};

// A tenant's `service`, as far as the data shows it.
struct ServiceEstimate {
  Estimate cpu_per_request_s;
  std::optional<Estimate> cv;
  std::optional<Estimate> io_wait_s;
  std::optional<Estimate> idle_cores;
  std::optional<int> concurrency;
  std::vector<std::string> warnings;  // what the data cannot tell
};

// Estimates a quantity that cannot be negative, with a jackknife interval. `without(i)` computes it
// with piece i of the data left out, and `without(pieces)` with none left out. Pieces are stretches
// of time, so that the interval allows for autocorrelated errors.
Estimate jackknife(std::size_t pieces, const std::function<double(std::size_t)>& without);

}  // namespace edgewise
