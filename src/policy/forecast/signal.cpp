#include "policy/forecast/signal.h"

#include <algorithm>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>

#include "model/local_clock.h"
#include "world/kubernetes/hpa.h"
#include "world/kubernetes/rate_window.h"
#include "world/random.h"

namespace edgewise {

double Signal::peak_after(std::size_t interval, const Horizon& horizon) const {
  const std::size_t first = interval + 1 + static_cast<std::size_t>(horizon.from_s / interval_s);
  const std::size_t end =
      interval + 1 + static_cast<std::size_t>(std::ceil(horizon.to_s / interval_s));
  if (end > actual.size()) {
    return std::nan("");
  }
  return std::ranges::max(std::span(actual).subspan(first, end - first));
}

Signal rate_signal(const Site& site, const History& past, std::size_t tenant) {
  const Demand& demand = past.demand[tenant];
  const Seconds interval_s = site.metrics.interval_s;
  Signal signal{.interval_s = interval_s};
  LocalClock clock(site.timezone, past.start);
  RandomStream stream(RandomStream::key_of(0, site.tenants[tenant].name), 0, Purpose::sample);
  const auto intervals = static_cast<std::int64_t>(past.length_s / interval_s);
  RateWindow window(site.metrics);
  TenantSample sample;
  for (std::int64_t interval = 1; interval <= intervals; ++interval) {
    const Seconds end = interval_s * static_cast<double>(interval);
    const double requests = demand.requests_between(end - interval_s, end);
    const auto counted =
        requests > 0 ? boost::random::poisson_distribution<std::int64_t>(requests)(stream) : 0;
    window.add({.offered = static_cast<double>(counted)}, sample);
    signal.actual.push_back(requests / interval_s);
    signal.sampled.push_back(demand.is_known_between(end - interval_s, end)
                                 ? sample.arrivals / interval_s
                                 : std::nan(""));
    signal.local_ends.push_back(end + clock.offset_at(end));
  }
  return signal;
}

Horizon pod_horizon(const Site& site, const Tenant& tenant) {
  constexpr double most_are_ready = 0.75;
  const Service& service = tenant.service;
  return {.to_s = site.metrics.lag_s + site.metrics.interval_s + hpa_sync_period_s +
                  std::lerp(service.startup_min_s, service.startup_max_s, most_are_ready)};
}

std::vector<double> level_edges(std::span<const double> values, int most) {
  constexpr std::ptrdiff_t enough = 40;
  std::vector<double> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted),
                       [](double value) { return !std::isnan(value); });
  std::ranges::sort(sorted);
  const double top = sorted.empty() ? 0 : sorted.back();
  std::vector<double> edges;
  auto below = sorted.begin();
  for (int level = 1; level < most; ++level) {
    const double edge = top * level * level / (most * most);
    const auto above = std::ranges::upper_bound(sorted, edge);
    if (above - below >= enough && sorted.end() - above >= enough) {
      edges.push_back(edge);
      below = above;
    }
  }
  edges.push_back(top);
  return edges;
}

std::size_t level_of(std::span<const double> edges, double value) {
  return std::ranges::lower_bound(edges.first(edges.size() - 1), value) - edges.begin();
}

}  // namespace edgewise
