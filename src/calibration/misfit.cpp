#include "calibration/misfit.h"

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

// No real service is the model, so these relative errors are allowed however much data there is.
constexpr double allowed_error_of_mean = 0.03;
constexpr double allowed_error_of_share = 0.2;

// A share well below this is as good as none. It is a tenth of what a usual SLO allows.
constexpr double negligible_share = 0.001;

// Slow requests come in runs, so this many tell as much as one independent request.
constexpr double requests_a_run = 4;

// The 95th percentile of a chi-square with one degree of freedom.
constexpr double significant_misfit = 3.84;

// Student's t with four degrees of freedom, so that a bucket that no model can match, or a level
// with an outage in it, does not decide the fit.
double robust_square(double error, double variance) {
  constexpr double degrees = 4;
  return degrees * std::log1p(error * error / variance / degrees);
}

}  // namespace

Misfit::Misfit(const std::vector<LoadLevel>& levels, std::size_t simulated) {
  for (const LoadLevel& level : levels) {
    // A queue that makes requests k times as slow remembers its past about k squared as long.
    const double slowdown = std::max(1.0, level.latencies.mean_s / levels.front().latencies.mean_s);
    const double noise = requests_a_run * slowdown * slowdown *
                         (1 / level.requests + 1 / static_cast<double>(simulated));
    Target target{level.latencies, allowed_error_of_mean * allowed_error_of_mean + noise};
    for (const double share : level.latencies.slower) {
      target.slower_variances.push_back(allowed_error_of_share * allowed_error_of_share +
                                        noise / (share + negligible_share));
    }
    targets_.push_back(std::move(target));
  }
  // Neighbouring edges tell much the same, so a fine histogram weighs no more than two edges.
  const auto telling = std::ranges::count_if(observed_over(levels).slower, [](double share) {
    return share > negligible_share && share < 1 - allowed_error_of_share;
  });
  edge_weight_ = 2 / std::max(2.0, static_cast<double>(telling));
}

double Misfit::of(const std::vector<Latencies>& predicted) const {
  double sum = 0;
  for (std::size_t level = 0; level < targets_.size(); ++level) {
    const auto& [observed, mean_variance, slower_variances] = targets_[level];
    sum += robust_square(std::log(predicted[level].mean_s / observed.mean_s), mean_variance);
    for (std::size_t edge = 0; edge < observed.slower.size(); ++edge) {
      const double ratio = (predicted[level].slower[edge] + negligible_share) /
                           (observed.slower[edge] + negligible_share);
      sum += edge_weight_ * robust_square(std::log(ratio), slower_variances[edge]);
    }
  }
  return sum;
}

double Misfit::bias_of(const std::vector<Latencies>& predicted) const {
  double sum = 0;
  double weights = 0;
  for (std::size_t level = 0; level < targets_.size(); ++level) {
    const Target& target = targets_[level];
    sum += std::log(predicted[level].mean_s / target.observed.mean_s) / target.mean_variance;
    weights += 1 / target.mean_variance;
  }
  return sum / weights;
}

// Where even the best model is further off than noise explains, it takes more to tell two apart.
double Misfit::tolerated_beside(double least) const {
  const auto figures = static_cast<double>(3 * targets_.size());
  return least + significant_misfit * std::max(1.0, least / figures);
}

}  // namespace edgewise
