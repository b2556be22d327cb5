#include "calibration/cost_change.h"

#include <algorithm>
#include <span>

#include "calibration/normal_equations.h"

namespace edgewise {
namespace {

constexpr std::size_t points_a_day = 144;
constexpr std::size_t least_points_since = 24;  // enough for a regression of their own

// In these sums x is the rate, z the pods and y the cores.
void add_point(const UsePoint& point, double sign, NormalEquations& sums) {
  sums.add(point.rate, point.pods, point.cores, sign);
}

double cost_given(double idle, const NormalEquations& sums) {
  return (sums.xy - idle * sums.xz) / sums.xx;
}

double squared_error_given(double idle, const NormalEquations& sums) {
  const double cost = cost_given(idle, sums);
  return std::max(0.0,
                  sums.yy - 2 * idle * sums.zy + idle * idle * sums.zz - cost * cost * sums.xx);
}

// The least squares' idle CPU, where each stretch has its own cost.
double shared_idle(std::initializer_list<NormalEquations> stretches) {
  double above = 0;
  double below = 0;
  double scale = 0;
  for (const NormalEquations& sums : stretches) {
    above += sums.zy - sums.xz * sums.xy / sums.xx;
    below += sums.zz - sums.xz * sums.xz / sums.xx;
    scale += sums.zz;
  }
  return below > 1e-4 * scale ? std::max(0.0, above / below) : 0;
}

std::optional<CostChange> clearest_change(std::span<const UsePoint> points,
                                          std::optional<double> known_idle) {
  NormalEquations before;
  NormalEquations since;
  for (const UsePoint& point : points) {
    add_point(point, 1, since);
  }
  const NormalEquations all = since;
  std::optional<CostChange> best;
  double least_error = never;
  for (std::size_t first = 1; first + least_points_since <= points.size(); ++first) {
    add_point(points[first - 1], 1, before);
    add_point(points[first - 1], -1, since);
    if (first < least_points_since || std::min(before.xx, since.xx) <= 1e-6 * all.xx) {
      continue;
    }
    const double idle = known_idle.value_or(shared_idle({before, since}));
    const double error = squared_error_given(idle, before) + squared_error_given(idle, since);
    if (error < least_error && cost_given(idle, before) > 0 && cost_given(idle, since) > 0) {
      least_error = error;
      best = {first, cost_given(idle, since) / cost_given(idle, before)};
    }
  }
  if (!best) {
    return std::nullopt;
  }
  // Requests may cost more at some hours than at others. So a step must explain most of the error,
  // or have lasted a day and stand well out of it. One that lowers the cost must always last a day.
  constexpr double least_step = 1.15;
  const double gain =
      squared_error_given(known_idle.value_or(shared_idle({all})), all) - least_error;
  const std::size_t length = points.size() - best->first;
  const auto shorter = static_cast<double>(std::min(best->first, length));
  const bool has_lasted = length >= points_a_day;
  const bool stands_out = gain / shorter > 4 * least_error / static_cast<double>(points.size());
  const bool is_clear = gain > least_error || (has_lasted && stands_out);
  const bool is_large = best->ratio > least_step || (has_lasted && best->ratio < 1 / least_step);
  return is_clear && is_large ? best : std::nullopt;
}

}  // namespace

std::optional<CostChange> latest_cost_change(const std::vector<UsePoint>& points,
                                             std::optional<double> idle_cores) {
  std::optional<CostChange> latest;
  for (;;) {
    const std::size_t start = latest ? latest->first : 0;
    const auto rest = std::span(points).subspan(start);
    auto change = clearest_change(rest, std::nullopt);
    if (!change && idle_cores) {
      change = clearest_change(rest, idle_cores);
    }
    if (!change) {
      return latest;
    }
    latest = {start + change->first, change->ratio};
  }
}

}  // namespace edgewise
