#pragma once

#include <span>

namespace edgewise {

struct ConfidenceInterval {
  double low = 0;
  double high = 0;
};

// Student's 95% interval for the mean of two or more independent values.
ConfidenceInterval interval_95(std::span<const double> values);

}  // namespace edgewise
