#include "planner/evaluate/model_check.h"

#include <algorithm>
#include <cmath>

#include "planner/replay/replay.h"
#include "planner/replay/score.h"

namespace edgewise {
namespace {

ObservedFigure compare_means(std::size_t tenant, std::string_view key, double observed,
                             std::optional<double> replayed) {
  constexpr double tolerance = 0.2;
  return {tenant, key, observed, replayed,
          replayed && std::abs(*replayed - observed) <= tolerance * observed};
}

// Shares near 1 are compared by what they miss: within a factor of two, or half of what the SLO
// allows.
ObservedFigure compare_within(std::size_t tenant, const Slo& slo, double observed,
                              double replayed) {
  const double fewer_misses = 1 - std::max(observed, replayed);
  const double slack = std::max(fewer_misses, (1 - slo.within) / 2);
  return {tenant, "within", observed, replayed, std::abs(replayed - observed) <= slack};
}

// As production was when it was observed. Since then the SLO or the minimum may have been edited,
// or the demand scaled to see what growth would do.
Scenario as_observed(Scenario scenario, const Window& window) {
  for (std::size_t index = 0; index < scenario.site.tenants.size(); ++index) {
    Tenant& tenant = scenario.site.tenants[index];
    tenant.slo.latency_s = tenant.observed.within_latency_s.value_or(tenant.slo.latency_s);
    tenant.min_replicas = std::min(tenant.current_min_replicas(), tenant.max_replicas);
    Demand& demand = scenario.history.demand[index];
    const double rate =
        demand.requests_between(window.start, window.end) / (window.end - window.start);
    if (tenant.observed.rate && rate > 0) {
      demand = demand.times(*tenant.observed.rate / rate);
    }
    if (scenario.history.replicas.contains(index)) {
      tenant.scale = keep_scaling;  // so it has the counts that it really had
    }
  }
  return scenario;
}

Score score_of_today(const Scenario& as_written, std::uint64_t seed) {
  const Window fitted = fitted_window(past_of(as_written.history, as_written.held_out));
  const Window& window = fitted.end >= fitted.start + hour_s ? fitted : as_written.held_out;
  const Scenario scenario = as_observed(as_written, window);
  const Site& site = scenario.site;
  return score_of(
      site, replay(site, scenario.history, window, current_policy(site), {.seed = seed}), window);
}

}  // namespace

std::vector<std::size_t> ModelCheck::tenants_that_disagree() const {
  std::vector<std::size_t> tenants;
  for (const ObservedFigure& figure : figures) {
    if (!figure.agrees && (tenants.empty() || tenants.back() != figure.tenant)) {
      tenants.push_back(figure.tenant);
    }
  }
  return tenants;
}

ModelCheck check_model(const Scenario& scenario, std::uint64_t seed) {
  const std::vector<Tenant>& tenants = scenario.site.tenants;
  if (std::ranges::none_of(tenants, &Observed::can_check_a_replay, &Tenant::observed)) {
    return {};
  }
  const Score today = score_of_today(scenario, seed);
  ModelCheck check;
  for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    const TenantScore& score = today.tenants[tenant];
    const Observed& seen = tenants[tenant].observed;
    if (seen.mean_latency_s) {
      check.figures.push_back(compare_means(tenant, "mean_latency_s", *seen.mean_latency_s,
                                            score.requests.mean_latency_s()));
    }
    if (seen.within) {
      check.figures.push_back(
          compare_within(tenant, tenants[tenant].slo, *seen.within, score.within));
    }
    // Counts that are replayed as they were recorded prove nothing.
    if (seen.mean_replicas && !scenario.history.replicas.contains(tenant)) {
      check.figures.push_back(compare_means(tenant, "mean_replicas", *seen.mean_replicas,
                                            score.pod_hours / today.hours));
    }
  }
  return check;
}

Scenario with_tenants_kept(Scenario scenario, const std::vector<std::size_t>& tenants) {
  for (const std::size_t tenant : tenants) {
    keep_as_it_is(scenario, tenant);
  }
  return scenario;
}

std::vector<std::size_t> tenants_kept_by(const Policy& policy) {
  std::vector<std::size_t> tenants;
  for (std::size_t tenant = 0; tenant < policy.scale.size(); ++tenant) {
    if (policy.scale[tenant].method == keep_scaling) {
      tenants.push_back(tenant);
    }
  }
  return tenants;
}

}  // namespace edgewise
