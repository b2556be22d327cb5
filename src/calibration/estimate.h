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

// A quantity that cannot be negative, with the interval that the jackknife gives it: `without`
// computes it with one of the data's pieces left out, or with none for `pieces` itself. Pieces are
// stretches of time, so that errors which run on from one sample to the next are counted.
Estimate jackknife(std::size_t pieces, const std::function<double(std::size_t)>& without);

}  // namespace edgewise
