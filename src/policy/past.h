#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "policy/policy.h"
#include "world/steady_load.h"

namespace edgewise {

// What a method may learn from: replays of the fitted window. Nothing here reaches held-out demand.

enum class Fidelity : std::uint8_t { fast, exact };

// A policy that spends its whole SLO budget on the past misses on the future more often than not.
// So a scaler is tuned to spend this much of it in its worst days, ...
inline constexpr double tuning_budget = 0.6;
// ... and a whole site's policy has a margin if no tenant spends more than this.
inline constexpr double site_budget = 0.85;

struct TenantTrial {
  double spent = 0;  // the share of its SLO budget, in the worst days; above 1 the SLO misses there
  double noise = 0;  // the standard error of `spent` that comes from counting alone
  double pod_hours = 0;
};

struct SiteTrial {
  std::vector<TenantTrial> tenants;
  double energy_kwh = 0;
  double pod_hours = 0;
  bool slo_met = false;  // over the whole window

  double most_spent() const {
    double most = 0;
    for (const TenantTrial& tenant : tenants) {
      most = std::max(most, tenant.spent);
    }
    return most;
  }
};

// One tenant with the site's servers to itself, all of them on.
class TenantPast {
 public:
  virtual ~TenantPast() = default;
  virtual const Site& site() const = 0;
  virtual const History& history() const = 0;
  virtual std::uint64_t seed() const = 0;
  virtual const SteadyLoad& steady_load() const = 0;
  virtual TenantTrial trial(const Choice& scale, Fidelity fidelity) const = 0;

  const Tenant& tenant() const { return site().tenants.front(); }
};

// The whole site, with its scalers already chosen.
class SitePast {
 public:
  virtual ~SitePast() = default;
  virtual const Site& site() const = 0;
  virtual SiteTrial trial(const Choice& power, Fidelity fidelity) const = 0;
};

// Whether a change to the site adds little to each tenant's misses. A fixed limit would be a cliff:
// a tenant that sits near it for reasons of its own would make the search buy server after server.
inline bool adds_little(const SiteTrial& before, const SiteTrial& after) {
  constexpr double little = 0.15;
  for (std::size_t tenant = 0; tenant < before.tenants.size(); ++tenant) {
    const TenantTrial& base = before.tenants[tenant];
    const double allowed = std::max(base.spent, tuning_budget) + std::max(little, 2 * base.noise);
    if (after.tenants[tenant].spent > (base.spent <= 1 ? std::min(allowed, 1.0) : allowed)) {
      return false;
    }
  }
  return true;
}

}  // namespace edgewise
