#include "outputs/findings/observed.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

ObservedFigure compare_means(const Tenant& tenant, const char* key, double observed,
                             std::optional<double> replayed) {
  constexpr double tolerance = 0.2;
  return {tenant.name, key, observed, replayed,
          replayed && std::abs(*replayed - observed) <= tolerance * observed};
}

// Shares near 1 are compared by what they miss: within a factor of two, or half of what the SLO
// allows.
ObservedFigure compare_within(const Tenant& tenant, double observed, double replayed) {
  const double fewer_misses = 1 - std::max(observed, replayed);
  const double slack = std::max(fewer_misses, (1 - tenant.slo.within) / 2);
  return {tenant.name, "within", observed, replayed, std::abs(replayed - observed) <= slack};
}

}  // namespace

std::vector<ObservedFigure> observed_figures(const Site& site, const Evaluation& evaluation) {
  const auto current = std::ranges::find(evaluation.results, "current", &Result::key);
  if (current == evaluation.results.end()) {
    return {};
  }
  std::vector<ObservedFigure> figures;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const TenantScore& score = current->score().tenants[index];
    const auto& [latency_s, within, replicas] = tenant.observed;
    if (latency_s) {
      figures.push_back(
          compare_means(tenant, "mean_latency_s", *latency_s, score.requests.mean_latency_s()));
    }
    if (within) {
      figures.push_back(compare_within(tenant, *within, score.within));
    }
    if (replicas) {
      figures.push_back(compare_means(tenant, "mean_replicas", *replicas,
                                      score.pod_hours / current->score().hours));
    }
  }
  return figures;
}

std::optional<std::string> disagreement(const std::vector<ObservedFigure>& figures) {
  std::vector<std::string_view> tenants;
  for (const ObservedFigure& figure : figures) {
    if (!figure.agrees && (tenants.empty() || tenants.back() != figure.tenant)) {
      tenants.emplace_back(figure.tenant);
    }
  }
  if (tenants.empty()) {
    return std::nullopt;
  }
  return fmt::format(
      "The replay of today's settings disagrees with what was observed for {}. Check `service` "
      "(see `edgewise calibrate`) and `current` before you trust what follows.",
      fmt::join(tenants, ", "));
}

TextTable observed_table(const std::vector<ObservedFigure>& figures) {
  TextTable table{.headings = {"Tenant", "Figure", "Observed", "Replayed", "Agree"}};
  for (const ObservedFigure& figure : figures) {
    table.rows.push_back({figure.tenant, figure.key, fmt::format("{:.5g}", figure.observed),
                          figure.replayed ? fmt::format("{:.5g}", *figure.replayed) : "",
                          figure.agrees ? "yes" : "NO"});
  }
  return table;
}

}  // namespace edgewise
