#include "packing/overcommit/overcommit.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <numeric>

namespace edgewise::packing {
namespace {

// Keeps a product such as 0.98 * 50 from being rounded to the wrong whole number.
constexpr double rounding_slack = 1e-9;

double normal_quantile(std::span<const double> peaks, double sla) {
  const auto count = static_cast<double>(peaks.size());
  const double mean = std::accumulate(peaks.begin(), peaks.end(), 0.0) / count;
  double squares = 0;
  for (const double peak : peaks) {
    squares += (peak - mean) * (peak - mean);
  }
  return mean + std::sqrt(squares / count) * quantile(boost::math::normal(), sla);
}

double empirical_quantile(std::span<const double> peaks, double sla) {
  std::vector<double> sorted(peaks.begin(), peaks.end());
  const double covered = std::ceil(sla * static_cast<double>(peaks.size()) - rounding_slack);
  const auto at = sorted.begin() + static_cast<std::ptrdiff_t>(std::max(covered, 1.0)) - 1;
  std::ranges::nth_element(sorted, at);
  return *at;
}

}  // namespace

std::vector<double> period_peaks(std::span<const float> samples, std::size_t period) {
  period = std::min(period, samples.size());
  std::vector<double> peaks;
  for (std::size_t first = 0; period > 0 && first + period <= samples.size(); first += period) {
    float peak = std::nanf("");
    for (const float sample : samples.subspan(first, period)) {
      peak = std::fmax(peak, sample);
    }
    if (!std::isnan(peak)) {
      peaks.push_back(peak);
    }
  }
  return peaks;
}

double reservation(std::span<const double> peaks, double sla, PeakModel model) {
  if (peaks.empty()) {
    return 0;
  }
  return std::max(0.0, model == PeakModel::normal ? normal_quantile(peaks, sla)
                                                  : empirical_quantile(peaks, sla));
}

double delivered_sla(std::span<const double> peaks, double reserved) {
  const auto within = std::ranges::count_if(peaks, [&](double peak) { return peak <= reserved; });
  return static_cast<double>(within) / static_cast<double>(peaks.size());
}

std::int64_t count_after_relaxing(std::int64_t count, double reserved, double relaxed) {
  // Any number of workloads that reserve nothing would fit, so no gain is claimed.
  if (relaxed <= 0) {
    return count;
  }
  constexpr double most = 1e12;
  return static_cast<std::int64_t>(
      std::min(most, static_cast<double>(count) * reserved / relaxed + rounding_slack));
}

double class_risk(std::int64_t count, double sla) {
  const boost::math::binomial excesses(static_cast<double>(count), 1 - sla);
  return cdf(complement(excesses, static_cast<double>(tolerated_excesses(count))));
}

double slice_risk(std::span<const double> class_risks) {
  double safe = 1;
  for (const double risk : class_risks) {
    safe *= 1 - risk;
  }
  return 1 - safe;
}

}  // namespace edgewise::packing
