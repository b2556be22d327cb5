#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "policy/policy.h"
#include "world/recording.h"
#include "world/traffic/steady_load.h"

namespace edgewise {

// What a method may learn from: replays of the fitted window. Nothing here reaches held-out demand.

enum class Fidelity : std::uint8_t { fast, exact };

// A policy that spends its whole error budget on the past misses its SLO in the future more often
// than not. These are the shares of the budget that a tenant may spend in its worst days.
struct Margins {
  double tuning;  // its scaler alone is tuned to this
  double site;    // a whole site's policy has a margin if the tenant stays within this
};
inline constexpr Margins fixed_margins{.tuning = 0.6, .site = 0.85};
// A method that adds capacity when the budget runs low needs a much smaller reserve.
inline constexpr Margins feedback_margins{.tuning = 0.9, .site = 0.97};

struct TenantTrial {
  double spent = 0;  // the share of its SLO budget, in the worst days; above 1 the SLO misses there
  double noise = 0;  // the standard error of `spent` that comes from counting alone
  double pod_hours = 0;
  Seconds worst_end = 0;  // of those days
  Margins margins = fixed_margins;
  int fewest_replicas = 0;
  double starts_an_hour = 0;  // of pods
  double share_waiting = 0;   // of the minutes, in which a pod had no place

  bool has_margin() const { return spent <= margins.site; }
};

struct SiteTrial {
  std::vector<TenantTrial> tenants;
  double energy_kwh = 0;
  double cost = 0;  // of that energy, if the site has a price
  double pod_hours = 0;
  double boots = 0;
  int fewest_servers_on = 0;
  std::vector<double> other_pods_waiting;  // for each workload, the share of its time
  std::vector<ExactSpan> hardest_hours;    // of a fast one that has too many requests to follow all
  bool slo_met = false;                    // over the whole window
  bool was_full = false;  // pods were Pending, or a tenant had all that its share allowed

  double most_spent() const;
  bool has_margin() const;
};

// The positions of the safest. A trial in which no tenant misses its SLO comes first. Then, for
// each priority from the first, it counts how many tenants miss, whether they miss by clearly more,
// and how many have no margin.
std::vector<std::size_t> safest_of(std::span<const SiteTrial* const> trials, const Site& site);
bool is_safer(const SiteTrial& one, const SiteTrial& other, const Site& site);

// The most that each tenant may spend after a change that is to add little to its misses. It is
// relative to what the tenant spent before. With a fixed limit, a tenant that is near it for
// reasons of its own would make the search add server after server.
std::vector<double> tolerated_spending(const SiteTrial& before);
// How much of that the tenant that is harmed most has taken.
double harm_of(const SiteTrial& before, const SiteTrial& after);
inline bool adds_little(const SiteTrial& before, const SiteTrial& after) {
  return harm_of(before, after) <= 1;
}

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

// The whole site, under a policy of which some parts are already chosen.
class SitePast {
 public:
  virtual ~SitePast() = default;
  virtual const Site& site() const = 0;  // with the site file's CPU requests
  virtual const History& history() const = 0;
  virtual const SteadyLoad& steady_load(std::size_t tenant) const = 0;
  virtual const Policy& policy() const = 0;
  // What the tenant's scaler asks for in each minute, when nothing holds it back.
  virtual const std::vector<int>& replicas(std::size_t tenant) const = 0;
  virtual SiteTrial fast_trial(const Policy& policy) const = 0;
  // Nothing if a tenant spends more than its limit, which is often known well before the end.
  virtual std::optional<SiteTrial> fast_trial_within(const Policy& policy,
                                                     const std::vector<double>& limits) const = 0;
  virtual bool minimises_cost() const = 0;  // and not energy
};

}  // namespace edgewise
