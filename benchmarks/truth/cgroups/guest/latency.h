#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "pod.h"

namespace edgewise::guest {

// Latency counts from the time at which a request was due to arrive.

// The count, mean and percentiles of the requests that arrived from `from_s` on.
nlohmann::json latency_summary(std::span<const Pod> pods, double from_s);

// For each minute, the latencies of the requests answered in it: their sum, and how many fell in
// each bucket. The last bucket is above every bound.
nlohmann::json latency_histograms(std::span<const Pod> pods, std::size_t minutes,
                                  std::span<const double> bounds_s);

}  // namespace edgewise::guest
