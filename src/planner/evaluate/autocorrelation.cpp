#include "planner/evaluate/autocorrelation.h"

#include <algorithm>
#include <cmath>

#include "world/kubernetes/hpa.h"

namespace edgewise {

// A rate is half its window old when it is taken, and then stands for an interval.
Seconds control_delay_s(const Site& site, const Tenant& tenant) {
  const MetricsTiming& metrics = site.metrics;
  const Seconds mean_age_s =
      (std::max(metrics.window_s, metrics.interval_s) + metrics.interval_s) / 2;
  return mean_age_s + metrics.lag_s + hpa_sync_period_s + tenant.service.startup_max_s;
}

Autocorrelation autocorrelation_at_delay(const Site& site, const History& history,
                                         std::size_t tenant) {
  const Demand& demand = history.demand[tenant];
  const Seconds delay_s = control_delay_s(site, site.tenants[tenant]);
  const Seconds interval_s = demand.start_of(1) - demand.start_of(0);
  const auto lag = static_cast<std::size_t>(std::max(1.0, std::round(delay_s / interval_s)));
  Autocorrelation result{.control_delay_s = delay_s,
                         .lag_s = interval_s * static_cast<double>(lag)};

  double products = 0;
  double squares = 0;
  for (std::size_t at = demand.interval_at(0) + lag;
       at < demand.intervals() && demand.start_of(at) < history.length_s; ++at) {
    if (demand.is_known(at) && demand.is_known(at - lag)) {
      const double now = demand.rate(at);
      const double before = demand.rate(at - lag);
      products += now * before;
      squares += (now * now + before * before) / 2;
    }
  }
  if (squares > 0) {
    result.value = products / squares;
  }
  return result;
}

}  // namespace edgewise
