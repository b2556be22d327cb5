#include "planner/evaluate/confidence.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace edgewise {

ConfidenceInterval interval_95(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  const double half_width = quantile(boost::math::students_t(count - 1), 0.975) *
                            std::sqrt(squares / (count - 1) / count);
  return {mean - half_width, mean + half_width};
}

}  // namespace edgewise
