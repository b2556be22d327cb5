#include "calibration/estimate.h"

#include <algorithm>
#include <cmath>

#include "planner/evaluate/confidence.h"

namespace edgewise {

Estimate jackknife(std::size_t pieces, const std::function<double(std::size_t)>& without) {
  constexpr std::size_t fewest_pieces = 3;
  const double whole = without(pieces);
  Estimate estimate{.value = std::max(whole, 0.0)};
  if (pieces < fewest_pieces) {
    return estimate;
  }
  const auto count = static_cast<double>(pieces);
  std::vector<double> pseudo_values(pieces);
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    pseudo_values[piece] = count * whole - (count - 1) * without(piece);
  }
  const auto [low, high] = interval_95(pseudo_values);
  if (const double half = (high - low) / 2; std::isfinite(half)) {
    estimate.interval_95 = {std::max(whole - half, 0.0), std::max(whole + half, 0.0)};
  }
  return estimate;
}

}  // namespace edgewise
