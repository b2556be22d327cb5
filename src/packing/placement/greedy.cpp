#include "packing/placement/greedy.h"

#include <algorithm>

#include "packing/placement/kernels.h"

namespace edgewise::packing {
namespace {

enum class Fit : std::uint8_t { first, best };

// Interpolates between the two nearest samples.
float load_quantile(std::span<const float> samples, double quantile) {
  if (quantile >= 1) {
    return std::ranges::max(samples);
  }
  std::vector<float> sorted(samples.begin(), samples.end());
  const double rank = quantile * static_cast<double>(sorted.size() - 1);
  const auto whole = static_cast<std::ptrdiff_t>(rank);
  const auto below = sorted.begin() + whole;
  std::ranges::nth_element(sorted, below);
  const float above =
      below + 1 == sorted.end() ? *below : *std::min_element(below + 1, sorted.end());
  return *below + static_cast<float>(rank - static_cast<double>(whole)) * (above - *below);
}

Placement place_largest_first(const Loads& loads, Fit fit, const Apart& apart) {
  std::vector<float> peaks(loads.size());
  for (std::size_t workload = 0; workload < loads.size(); ++workload) {
    peaks[workload] = row_peak(loads[workload]);
  }
  Placement placement(loads.size(), unplaced);
  Loads servers = loads.zeros(0);
  for (const std::size_t workload : largest_first(peaks)) {
    std::size_t chosen = servers.size();
    float fullest = -1;
    for (std::size_t server = 0; server < servers.size(); ++server) {
      const float peak = peak_of_sum(servers[server], loads[workload], full_load);
      if (peak <= full_load && peak > fullest &&
          apart.allows(workload, static_cast<int>(server), placement)) {
        chosen = server;
        fullest = peak;
        if (fit == Fit::first) {
          break;
        }
      }
    }
    if (chosen == servers.size()) {
      servers.add_row();
    }
    add_row_to(servers[chosen], loads[workload]);
    placement[workload] = static_cast<int>(chosen);
  }
  return placement;
}

}  // namespace

Placement place_by_quantile(const Loads& loads, double quantile, const Apart& apart) {
  Loads sizes(loads.size(), loads.resources(), 1);
  for (std::size_t workload = 0; workload < loads.size(); ++workload) {
    for (std::size_t resource = 0; resource < loads.resources(); ++resource) {
      sizes[workload][resource] = load_quantile(loads.of(workload, resource), quantile);
    }
  }
  return place_largest_first(sizes, Fit::first, apart);
}

Placement place_by_best_fit(const Loads& loads, const Apart& apart) {
  return place_largest_first(loads, Fit::best, apart);
}

}  // namespace edgewise::packing
