#pragma once

#include <vector>

#include "model/plant.h"
#include "policy/forecast/feature_tracker.h"

namespace edgewise {

// A quantile of the highest request rate that pods ordered now will meet.
class RateForecast {
 public:
  static Json settings(const Horizon& horizon, double quantile, const std::vector<double>& weights,
                       const Json& memory);
  RateForecast(const Json& settings, const Json& state);

  // After a sample that it did not see coming, it is at least that sample's rate.
  double after(const TenantSample& sample);
  Json state() const;

 private:
  Horizon horizon_;
  std::vector<double> weights_;
  FeatureTracker tracker_;
  double last_ = 0;
};

}  // namespace edgewise
