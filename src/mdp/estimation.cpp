#include "mdp/estimation.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "mdp/solving/kernels.h"
#include "model/errors.h"

namespace edgewise::mdp {
namespace {

// Outwards from the mode, where no term underflows.
Histogram poisson(double mean) {
  const int mode = static_cast<int>(mean);
  const int reach = static_cast<int>(10 * std::sqrt(mean)) + 20;
  const int first = std::max(mode - reach, 0);
  std::vector<double> weights(mode + reach - first + 1);
  weights[mode - first] = 1;
  for (int count = mode + 1; count <= mode + reach; ++count) {
    weights[count - first] = weights[count - 1 - first] * mean / count;
  }
  for (int count = mode; count > first; --count) {
    weights[count - 1 - first] = weights[count - first] * count / mean;
  }
  return Histogram(std::move(weights), first);
}

// A count with a fraction goes to the two nearest whole ones, which keeps the mean.
Histogram nearest_counts(double count) {
  const double fraction = count - std::floor(count);
  return Histogram({1 - fraction, fraction}, static_cast<int>(count));
}

// How often each sum of `span` intervals in a row occurs.
std::map<double, double> frequencies(const Series& demand, std::size_t span) {
  std::map<double, double> found;
  for (std::size_t start = 0; start + span <= demand.values.size(); start += span) {
    double sum = 0;
    bool has_gap = false;
    for (std::size_t i = start; i < start + span; ++i) {
      has_gap = has_gap || !demand.values[i];
      sum += demand.values[i].value_or(0);
    }
    if (!has_gap) {
      ++found[sum];
    }
  }
  return found;
}

}  // namespace

Histogram histogram_of_demand(const Series& demand, Seconds slot_s, int most) {
  constexpr double slack = 1e-9;
  const double intervals = slot_s / demand.interval_s;
  const bool is_shorter = intervals < 1 - slack;
  if (!is_shorter && std::abs(intervals - std::round(intervals)) > slack) {
    throw ValueError(fmt::format("its rows are {} apart; make the slot shorter, or a multiple",
                                 format_duration(demand.interval_s)));
  }
  const auto found = frequencies(demand, is_shorter ? 1 : std::llround(intervals));
  if (found.empty()) {
    throw ValueError("it has no whole slot without a gap; give more rows, or a shorter slot");
  }
  const double scale = is_shorter ? intervals : 1;
  if (const double peak = found.rbegin()->first * scale; peak > most) {
    throw ValueError(fmt::format(
        "{:.0f} requests in a slot are past the limit of {}; shorten the slot", peak, most));
  }
  std::vector<double> weights;
  for (const auto& [count, frequency] : found) {
    const Histogram part = is_shorter ? poisson(count * scale) : nearest_counts(count);
    weights.resize(std::max<std::size_t>(weights.size(), part.last() + 1));
    add_scaled(part.weights(), frequency, &weights[part.first()]);
  }
  return Histogram(std::move(weights));
}

}  // namespace edgewise::mdp
