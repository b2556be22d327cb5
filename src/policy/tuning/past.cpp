#include "policy/tuning/past.h"

#include <algorithm>
#include <map>

namespace edgewise {

double SiteTrial::most_spent() const {
  double most = 0;
  for (const TenantTrial& tenant : tenants) {
    most = std::max(most, tenant.spent);
  }
  return most;
}

bool SiteTrial::has_margin() const {
  return std::ranges::all_of(tenants, &TenantTrial::has_margin);
}

std::vector<int> risk_of(const SiteTrial& trial, const Site& site) {
  std::map<int, std::pair<int, int>> by_priority;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    auto& [missing, marginless] = by_priority[site.tenants[tenant].priority];
    missing += trial.tenants[tenant].spent > 1 ? 1 : 0;
    marginless += trial.tenants[tenant].has_margin() ? 0 : 1;
  }
  std::vector<int> risk{trial.most_spent() > 1 ? 1 : 0};
  for (const auto& [priority, counts] : by_priority) {
    risk.insert(risk.end(), {counts.first, counts.second});
  }
  return risk;
}

double harm_of(const SiteTrial& before, const SiteTrial& after) {
  constexpr double little_of_the_gap = 0.6;
  double harm = 0;
  for (std::size_t tenant = 0; tenant < before.tenants.size(); ++tenant) {
    const TenantTrial& base = before.tenants[tenant];
    const auto [tuning, site] = base.margins;
    const double little = std::max(little_of_the_gap * (site - tuning), 2 * base.noise);
    double allowed = std::max(base.spent, tuning) + little * std::max(1.0, base.spent);
    allowed = base.spent <= 1 ? std::min(allowed, 1.0) : allowed;
    harm = std::max(harm, after.tenants[tenant].spent / allowed);
  }
  return harm;
}

}  // namespace edgewise
