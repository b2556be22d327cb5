#include "calibration/cost_change.h"

#include <algorithm>
#include <span>

namespace edgewise {
namespace {

constexpr std::size_t points_a_day = 144;
constexpr std::size_t least_points_since = 24;  // enough for a regression of their own

// Of products of the rate, the pods and the cores.
struct UseSums {
  double rr = 0;
  double rp = 0;
  double rc = 0;
  double pp = 0;
  double pc = 0;
  double cc = 0;

  void add(const UsePoint& point, double sign) {
    rr += sign * point.rate * point.rate;
    rp += sign * point.rate * point.pods;
    rc += sign * point.rate * point.cores;
    pp += sign * point.pods * point.pods;
    pc += sign * point.pods * point.cores;
    cc += sign * point.cores * point.cores;
  }
  double cost(double idle) const { return (rc - idle * rp) / rr; }
  double squared_error(double idle) const {
    return std::max(0.0, cc - 2 * idle * pc + idle * idle * pp - cost(idle) * cost(idle) * rr);
  }
};

// The least squares' idle CPU, where each stretch has its own cost.
double shared_idle(std::initializer_list<UseSums> stretches) {
  double above = 0;
  double below = 0;
  double scale = 0;
  for (const UseSums& sums : stretches) {
    above += sums.pc - sums.rp * sums.rc / sums.rr;
    below += sums.pp - sums.rp * sums.rp / sums.rr;
    scale += sums.pp;
  }
  return below > 1e-4 * scale ? std::max(0.0, above / below) : 0;
}

std::optional<CostChange> clearest_change(std::span<const UsePoint> points,
                                          std::optional<double> known_idle) {
  UseSums before;
  UseSums since;
  for (const UsePoint& point : points) {
    since.add(point, 1);
  }
  const UseSums all = since;
  std::optional<CostChange> best;
  double least_error = never;
  for (std::size_t first = 1; first + least_points_since <= points.size(); ++first) {
    before.add(points[first - 1], 1);
    since.add(points[first - 1], -1);
    if (first < least_points_since || std::min(before.rr, since.rr) <= 1e-6 * all.rr) {
      continue;
    }
    const double idle = known_idle.value_or(shared_idle({before, since}));
    const double error = before.squared_error(idle) + since.squared_error(idle);
    if (error < least_error && before.cost(idle) > 0 && since.cost(idle) > 0) {
      least_error = error;
      best = {first, since.cost(idle) / before.cost(idle)};
    }
  }
  if (!best) {
    return std::nullopt;
  }
  // Requests may cost more at some hours than at others. So a step must explain most of the error,
  // or have lasted a day and stand well out of it. One that lowers the cost must always last a day.
  constexpr double least_step = 1.15;
  const double gain = all.squared_error(known_idle.value_or(shared_idle({all}))) - least_error;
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
