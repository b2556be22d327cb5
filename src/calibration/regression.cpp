#include "calibration/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"

#include "calibration/normal_equations.h"

namespace edgewise {
namespace {

constexpr std::size_t regression_pieces = 20;

NormalEquations sums_without(const std::vector<UsePoint>& points, std::size_t pieces,
                             std::size_t left_out) {
  NormalEquations sums;
  for (std::size_t at = 0; at < points.size(); ++at) {
    if (at * pieces / points.size() != left_out) {
      sums.add(points[at].rate, points[at].pods, points[at].cores);
    }
  }
  return sums;
}

// The load on a pod must vary whichever piece is left out. Otherwise a single outlier would count
// as variation.
bool load_varies(const std::vector<UsePoint>& points, std::size_t pieces) {
  constexpr double least_independence = 0.02;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    if (sums_without(points, pieces, piece).independence() <= least_independence) {
      return false;
    }
  }
  return true;
}

bool is_within_a_quarter(const Estimate& estimate) {
  return estimate.value > 0 && estimate.interval_95 &&
         estimate.interval_95->second < 1.25 * estimate.value;
}

}  // namespace

ServiceEstimate regress_cpu(const std::vector<UsePoint>& points,
                            std::optional<double> known_idle_cores) {
  const std::size_t pieces = std::min(regression_pieces, points.size());
  const auto estimate_of = [&](auto figure) {
    return jackknife(
        pieces, [&](std::size_t piece) { return figure(sums_without(points, pieces, piece)); });
  };
  const NormalEquations all = sums_without(points, pieces, pieces);
  if (all.x <= 0 || all.y <= 0) {
    throw ValueError("there is no time with both requests and CPU use");
  }
  const auto upper_bound = [&](const char* cause) {
    if (const double idle = known_idle_cores.value_or(never); idle * all.z < all.y) {
      return ServiceEstimate{.cpu_per_request_s = estimate_of([&](const NormalEquations& sums) {
                               return (sums.y - idle * sums.z) / sums.x;
                             }),
                             .idle_cores = Estimate{idle}};
    }
    return ServiceEstimate{
        .cpu_per_request_s =
            estimate_of([](const NormalEquations& sums) { return sums.y / sums.x; }),
        .cpu_is_a_bound = true,
        .warnings = {fmt::format(
            "the data cannot tell the CPU of requests from that of idle pods, because {}; all "
            "of it is put down to requests, which is an upper bound",
            cause)}};
  };
  if (points.size() < regression_pieces) {
    return upper_bound("it is too short");
  }
  if (!load_varies(points, pieces)) {
    return upper_bound("the load on a pod hardly varies");
  }
  ServiceEstimate service;
  service.cpu_per_request_s = estimate_of([](const NormalEquations& sums) { return sums.a(); });
  service.idle_cores = estimate_of([](const NormalEquations& sums) { return sums.b(); });
  if (!is_within_a_quarter(service.cpu_per_request_s)) {
    return upper_bound("it is too noisy");
  }
  constexpr double poor_fit = 0.2;
  if (all.unexplained() > poor_fit) {
    service.warnings.push_back(fmt::format(
        "CPU use strays {:.0f}% from the fitted line; requests may differ in cost over time, or "
        "the pods do other work",
        100 * all.unexplained()));
  }
  return service;
}

}  // namespace edgewise
