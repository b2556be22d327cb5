#pragma once

#include <span>
#include <vector>

#include "model/site.h"
#include "policy/forecast/feature_tracker.h"

namespace edgewise {

// The past of something that is forecast, a value for each metrics interval.
struct Signal {
  Seconds interval_s = 0;
  std::vector<double> actual;
  std::vector<double> sampled;  // as the controller sees it, noisy and late; NaN in a gap
  std::vector<Seconds> local_ends;

  // The greatest actual value within the horizon after the interval; NaN past the end.
  double peak_after(std::size_t interval, const Horizon& horizon) const;
};

// The tenant's requests a second.
Signal rate_signal(const Site& site, const History& past, std::size_t tenant);

// From the end of a sample until pods that the next decision orders, through an HPA, would be
// ready.
Horizon pod_horizon(const Site& site, const Tenant& tenant);

// The upper edges of at most `most` levels, evenly spaced in the root of the values. Each level
// holds enough of them to learn from; the last edge is the greatest value.
std::vector<double> level_edges(std::span<const double> values, int most);
std::size_t level_of(std::span<const double> edges, double value);

}  // namespace edgewise
