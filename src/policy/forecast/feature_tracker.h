#pragma once

#include <array>
#include <span>
#include <vector>

#include "policy/forecast/season.h"

namespace edgewise {

// Counted from the end of the latest sample.
struct Horizon {
  Seconds from_s = 0;
  Seconds to_s = 0;
};

// Keeps the features from which a signal is forecast: its recent means and peaks, and its hourly,
// daily and weekly seasons. It learns from every sample. Times are on the site's clock. Plans and
// the controller's state store it under the key `memory`.
class FeatureTracker {
 public:
  static constexpr std::size_t feature_count = 27;
  using Features = std::array<double, feature_count>;

  explicit FeatureTracker(const Json& state);

  // A sample from long before the latest one means that a replay of the past has begun. The tracker
  // then keeps only its last day: enough to start warm, and too little to know what is coming.
  void add(Seconds end, Seconds length_s, double value);
  Features features(const Horizon& horizon) const;
  double recent_mean() const { return means_[1]; }  // of about five minutes
  Json state() const;

 private:
  // How the signal compares with a season lately. Bursts on a timer keep their shape while their
  // height drifts, so the season is also offered at these two heights.
  struct Height {
    double at_latest = 0;  // the season's value for the latest sample
    std::array<double, 2> means{};
  };

  void set_sample_length(Seconds length_s);

  std::vector<Season> seasons_;
  std::array<Height, 3> heights_;
  Seconds end_ = 0;
  double latest_ = 0;
  std::array<double, 4> means_{};
  std::array<double, 3> peaks_{};

  Seconds length_s_ = 0;  // for which these weights are
  std::array<double, 4> mean_weights_{};
  std::array<double, 3> peak_decays_{};
};

double weighted_sum(const FeatureTracker::Features& features, std::span<const double> weights);

}  // namespace edgewise
