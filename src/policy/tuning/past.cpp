#include "policy/tuning/past.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <ranges>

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

std::vector<std::size_t> safest_of(std::span<const SiteTrial* const> trials, const Site& site) {
  // Closer than this, two misses may differ by chance, or for a reason that is the tenant's own.
  constexpr double clearly_more = 1.25;
  std::vector<std::size_t> field(trials.size());
  std::iota(field.begin(), field.end(), 0);
  const auto keep_least = [&](double tolerance, const auto& measure) {
    const auto value = [&](std::size_t at) { return measure(*trials[at]); };
    const double least = value(std::ranges::min(field, {}, value));
    std::erase_if(field, [&](std::size_t at) { return value(at) > tolerance * least; });
  };
  keep_least(1, [](const SiteTrial& trial) { return trial.most_spent() > 1 ? 1.0 : 0.0; });

  std::map<int, std::vector<std::size_t>> by_priority;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    by_priority[site.tenants[tenant].priority].push_back(tenant);
  }
  for (const std::vector<std::size_t>& tenants : std::views::values(by_priority)) {
    const auto sum_of = [&](double (*figure)(const TenantTrial&)) {
      return [&tenants, figure](const SiteTrial& trial) {
        double sum = 0;
        for (const std::size_t tenant : tenants) {
          sum += figure(trial.tenants[tenant]);
        }
        return sum;
      };
    };
    keep_least(1, sum_of([](const TenantTrial& own) { return own.spent > 1 ? 1.0 : 0.0; }));
    keep_least(clearly_more,
               sum_of([](const TenantTrial& own) { return own.spent > 1 ? own.spent : 0.0; }));
    keep_least(1, sum_of([](const TenantTrial& own) { return own.has_margin() ? 0.0 : 1.0; }));
  }
  return field;
}

bool is_safer(const SiteTrial& one, const SiteTrial& other, const Site& site) {
  return safest_of(std::array{&other, &one}, site).front() == 1;
}

std::vector<double> tolerated_spending(const SiteTrial& before) {
  constexpr double little_of_the_gap = 0.6;
  std::vector<double> limits;
  for (const TenantTrial& base : before.tenants) {
    const auto [tuning, site] = base.margins;
    const double little = std::max(little_of_the_gap * (site - tuning), 2 * base.noise);
    const double allowed = std::max(base.spent, tuning) + little * std::max(1.0, base.spent);
    limits.push_back(base.spent <= 1 ? std::min(allowed, 1.0) : allowed);
  }
  return limits;
}

double harm_of(const SiteTrial& before, const SiteTrial& after) {
  const std::vector<double> limits = tolerated_spending(before);
  double harm = 0;
  for (std::size_t tenant = 0; tenant < limits.size(); ++tenant) {
    harm = std::max(harm, after.tenants[tenant].spent / limits[tenant]);
  }
  return harm;
}

}  // namespace edgewise
