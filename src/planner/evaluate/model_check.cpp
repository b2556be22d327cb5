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

Score score_of_today(const Scenario& scenario, std::uint64_t seed) {
  const Site& site = scenario.site;
  const Window fitted = fitted_window(past_of(scenario.history, scenario.held_out));
  const Window& window = fitted.end >= fitted.start + hour_s ? fitted : scenario.held_out;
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
  if (std::ranges::all_of(tenants, [](const Tenant& one) { return one.observed == Observed(); })) {
    return {};
  }
  const Score today = score_of_today(scenario, seed);
  ModelCheck check;
  for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    const TenantScore& score = today.tenants[tenant];
    const auto& [latency_s, within, replicas] = tenants[tenant].observed;
    if (latency_s) {
      check.figures.push_back(
          compare_means(tenant, "mean_latency_s", *latency_s, score.requests.mean_latency_s()));
    }
    if (within) {
      check.figures.push_back(compare_within(tenant, tenants[tenant].slo, *within, score.within));
    }
    if (replicas) {
      check.figures.push_back(
          compare_means(tenant, "mean_replicas", *replicas, score.pod_hours / today.hours));
    }
  }
  return check;
}

Scenario with_doubtful_tenants_kept(Scenario scenario, const ModelCheck& check) {
  for (const std::size_t tenant : check.tenants_that_disagree()) {
    keep_as_it_is(scenario.site.tenants[tenant]);
  }
  return scenario;
}

}  // namespace edgewise
