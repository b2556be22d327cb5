#pragma once

#include <memory>
#include <vector>

#include "planner/replay/trials.h"
#include "planner/search/search_options.h"
#include "policy/method.h"

namespace edgewise {

// The search's first round: every scaling method, fitted to each tenant alone. Only the rival's is
// checked in the exact world at once. The others are checked if they could still win.
class ScalerFits {
 public:
  ScalerFits(const Site& site, const History& past, const SearchOptions& options);

  std::vector<SteadyLoad> steady_loads() const;
  const TenantTrials& alone(std::size_t tenant) const { return *alone_[tenant]; }

  // For each method that was fitted, the rival's first: every tenant's settings. A tenant that
  // leaves no choice has that one throughout.
  const std::vector<std::vector<Choice>>& by_method() const { return by_method_; }
  const std::vector<Choice>& tuned_hpas() const { return by_method_.front(); }
  std::vector<Choice> tuned_hpas_within_requests() const;

  // For each tenant, the allowed method with the fewest pod-hours. Empty if one has none.
  std::vector<Choice> cheapest(Fidelity fidelity) const;

  // `scale` with the methods that tenants have of their own.
  std::vector<Choice> with_own_methods(std::vector<Choice> scale) const;

  // Only scalers that are fitted to their tenant alone can be fitted again to a smaller budget.
  bool can_tighten(const std::vector<Choice>& scale) const;
  // `scale` with the named tenants tuned again, to half their budget.
  std::vector<Choice> tightened(std::vector<Choice> scale,
                                const std::vector<std::size_t>& tenants) const;

 private:
  Choice fit(const ScalingMethod& method, std::size_t tenant, ScalingGoal goal) const;
  std::pair<double, double> price_of(const Choice& choice, std::size_t tenant,
                                     Fidelity fidelity) const;
  void fit_tenant(std::size_t tenant);
  Choice cheapest_for(std::size_t tenant, Fidelity fidelity) const;

  const SearchOptions* options_;
  std::vector<std::unique_ptr<TenantTrials>> alone_;
  std::vector<const ScalingMethod*> methods_;
  std::vector<std::vector<Choice>> by_method_;
  std::vector<std::optional<Choice>> own_;  // for each tenant: the one that is forced, or named
};

}  // namespace edgewise
