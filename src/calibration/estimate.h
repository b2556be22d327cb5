#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/site.h"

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
  std::optional<Estimate> io_cv;
  std::optional<Estimate> idle_cores;
  std::optional<int> concurrency;
  std::optional<int> queue;
  std::optional<Seconds> timeout_s;  // if the default would lose requests that were answered
  std::optional<Balancer> balancer;  // unless it is `random`
  // The data do not pin these down, so they are at their cautious ends.
  bool cpu_is_a_bound = false;
  bool cv_is_a_bound = false;
  bool io_cv_is_a_bound = false;
  bool concurrency_is_a_bound = false;
  std::vector<std::string> warnings;  // what the data cannot tell
};

// The times at which pods came or went are left out of a history, if this much of it remains.
inline constexpr double least_steady_share = 0.25;

// Estimates a quantity that cannot be negative, with a jackknife interval. `without(i)` computes it
// with piece i of the data left out, and `without(pieces)` with none left out. Pieces are stretches
// of time, so that the interval allows for autocorrelated errors.
Estimate jackknife(std::size_t pieces, const std::function<double(std::size_t)>& without);

}  // namespace edgewise
