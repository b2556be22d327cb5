#include "training/control_errors.h"

#include <algorithm>

#include "learning/learner.h"
#include "model/scheduling/capacity.h"
#include "planner/evaluate/autocorrelation.h"
#include "policy/agents/design.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

class ErrorMean {
 public:
  void add(double error) {
    surplus_.add(std::max(0.0, error));
    shortfall_.add(std::max(0.0, -error));
  }
  ReplicaError value() const {
    return {surplus_.value().value_or(0), shortfall_.value().value_or(0)};
  }

 private:
  learning::Mean surplus_;
  learning::Mean shortfall_;
};

// n(f) over the minute from `from`; nothing in a gap.
std::optional<double> replicas_needed(const Site& site, const Tenant& tenant,
                                      const SteadyLoad& steady, const Demand& demand,
                                      Seconds from) {
  if (from < 0 || !demand.is_known_between(from, from + minute_s)) {
    return std::nullopt;
  }
  const double busy_pods =
      demand.requests_between(from, from + minute_s) / minute_s / saturated_rate(site, tenant);
  const auto suffices = [&](int more) {
    const int pods = tenant.min_replicas + more;
    return busy_pods / pods <= steady.highest_load_within(tenant.slo, pods);
  };
  return tenant.min_replicas +
         first_passing(tenant.max_replicas - tenant.min_replicas, 0, suffices);
}

}  // namespace

ControlErrors control_errors(const Scenario& scenario, std::size_t tenant, const SteadyLoad& steady,
                             std::span<const double> replicas) {
  const Site& site = scenario.site;
  const History& history = scenario.history;
  const auto need_at = [&](Seconds from) {
    return replicas_needed(site, site.tenants[tenant], steady, history.demand[tenant], from);
  };

  std::vector<learning::Mean> fitted_day(minutes_a_day);
  for (int minute = 0; minute * minute_s < scenario.held_out.warm_up; ++minute) {
    if (const auto need = need_at(minute * minute_s)) {
      fitted_day[minute_of_day(history.start + minute * minute_s)].add(*need);
    }
  }

  const Seconds delay_s = control_delay_s(site, site.tenants[tenant]);
  ErrorMean latency;
  ErrorMean estimation;
  ErrorMean generalisation;
  for (std::size_t minute = 0; minute < replicas.size(); ++minute) {
    const Seconds from = scenario.held_out.start + minute_s * static_cast<double>(minute);
    const auto need = need_at(from);
    const auto seen_need = need_at(from - delay_s);
    if (!need || !seen_need) {
      continue;
    }
    latency.add(*seen_need - *need);
    estimation.add(replicas[minute] - *seen_need);
    if (const auto usual = fitted_day[minute_of_day(history.start + from)].value()) {
      generalisation.add(*usual - *need);
    }
  }
  return {latency.value(), estimation.value(), generalisation.value()};
}

}  // namespace edgewise
