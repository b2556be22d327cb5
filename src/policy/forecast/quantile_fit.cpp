#include "policy/forecast/quantile_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

template <typename Visit>
void for_each_sample(const Signal& signal, FeatureTracker& memory, Visit visit) {
  for (std::size_t interval = 0; interval < signal.sampled.size(); ++interval) {
    if (!std::isnan(signal.sampled[interval])) {
      memory.add(signal.local_ends[interval], signal.interval_s, signal.sampled[interval]);
      visit(interval);
    }
  }
}

// Hunter and Lange's iteration for the pinball loss ("Quantile regression via an MM algorithm",
// 2000). With r the residuals and w = 1 / (smoothing + |r|), each round solves
// X'WX b = X'(Wy + 2q - 1). A small ridge term copes with collinear features.
void improve_weights(const Eigen::MatrixXd& features, const Eigen::VectorXd& peaks, double quantile,
                     Eigen::VectorXd& weights) {
  constexpr int rounds = 20;
  constexpr double ridge = 1e-5;
  const double scale = peaks.mean() + 1e-9;
  Eigen::MatrixXd scaled(features.rows(), features.cols());
  for (int round = 0; round < rounds; ++round) {
    const double smoothing = scale * std::max(0.003, std::pow(0.6, round));
    const Eigen::ArrayXd trust = 1 / (smoothing + (peaks - features * weights).array().abs());
    scaled.noalias() = trust.sqrt().matrix().asDiagonal() * features;
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(features.cols(), features.cols());
    normal.selfadjointView<Eigen::Lower>().rankUpdate(scaled.transpose());
    normal.diagonal() = normal.diagonal().array() * (1 + ridge) + 1e-12;
    const Eigen::VectorXd pull = trust * peaks.array() + (2 * quantile - 1);
    weights = normal.llt().solve(features.transpose() * pull);
  }
}

}  // namespace

Json tracker_state_after(const Signal& signal) {
  FeatureTracker memory(Json{});
  for_each_sample(signal, memory, [](std::size_t /*interval*/) {});
  return memory.state();
}

std::vector<std::vector<double>> fit_quantiles(const Signal& signal, const Json& memory,
                                               const Horizon& horizon,
                                               std::span<const double> quantiles) {
  // Neighbouring samples are almost alike, so only some are used. The stride is prime, so that it
  // cannot fall in step with a timer.
  constexpr std::size_t most_rows = 20'000;
  std::size_t stride = 1;
  for (const std::size_t prime : {3, 7, 13, 29, 61, 127, 251}) {
    stride = signal.sampled.size() / stride > most_rows ? prime : stride;
  }
  constexpr auto columns = static_cast<Eigen::Index>(FeatureTracker::feature_count);
  const auto most = static_cast<Eigen::Index>(signal.sampled.size() / stride + 1);
  Eigen::MatrixXd features = Eigen::MatrixXd::Zero(most, columns);
  Eigen::VectorXd peaks = Eigen::VectorXd::Zero(most);
  Eigen::Index rows = 0;
  FeatureTracker replayed(memory);
  for_each_sample(signal, replayed, [&](std::size_t interval) {
    const double peak =
        interval % stride == 0 ? signal.peak_after(interval, horizon) : std::nan("");
    if (!std::isnan(peak)) {
      features.row(rows) =
          Eigen::Map<const Eigen::RowVectorXd>(replayed.features(horizon).data(), columns);
      peaks[rows++] = peak;
    }
  });

  std::vector<std::vector<double>> fitted;
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(columns);
  for (const double quantile : quantiles) {
    improve_weights(features, peaks, quantile, weights);
    fitted.emplace_back(weights.begin(), weights.end());
  }
  return fitted;
}

std::vector<double> forecasts_of(const Signal& signal, const Json& memory, const Horizon& horizon,
                                 std::span<const double> weights) {
  std::vector<double> forecasts(signal.sampled.size(), std::nan(""));
  FeatureTracker replayed(memory);
  for_each_sample(signal, replayed, [&](std::size_t interval) {
    forecasts[interval] = weighted_sum(replayed.features(horizon), weights);
  });
  return forecasts;
}

}  // namespace edgewise
