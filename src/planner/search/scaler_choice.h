#pragma once

#include <memory>
#include <vector>

#include "planner/search/search_options.h"
#include "planner/search/server_price.h"

namespace edgewise {

// The search's first round. It fits scalers to each tenant alone, and chooses among them for all
// tenants together: caution where pods keep no server on, and few pods where they do.
class ScalerChoice {
 public:
  struct Scalers {
    std::vector<Choice> cautious;
    std::vector<Choice> bold;  // the same methods with no caution added
  };

  ScalerChoice(const Site& site, const History& past, const SearchOptions& options);

  std::vector<SteadyLoad> steady_loads() const;
  const TenantTrials& alone(std::size_t tenant) const { return fits_[tenant]->alone(); }
  const ServerPrice& price() const { return price_; }

  // A tenant that leaves no choice has that one here too.
  const Scalers& tuned_hpas() const { return tuned_hpas_; }
  // Each tenant has any method that it may. Nothing if one may have none that is fitted alone.
  std::optional<Scalers> any_methods() const;

  // `scale` with the methods that tenants have of their own.
  std::vector<Choice> with_own_methods(std::vector<Choice> scale) const;

 private:
  using Fitted = std::vector<std::vector<Choice>>;  // for each tenant, the scalers to choose from

  bool is_for_pods() const { return options_->objective == Objective::pod_hours; }
  Choice fit(std::size_t tenant, const ScalingMethod& method, Effort effort) const;
  std::vector<const ScalingMethod*> methods_for(std::size_t tenant) const;
  Resources cheapest_pod_of(std::size_t tenant) const;
  bool would_overfill_the_site(const std::vector<Choice>& scale) const;
  std::vector<bool> tenants_worth_tuning(const std::vector<Choice>& scale) const;
  Scalers choose_together(const Fitted& fitted) const;

  const Site* site_;
  const SearchOptions* options_;
  ServerPrice price_;
  // A start costs little energy, but brings cold caches and broken connections. By default
  // Kubernetes keeps a pod for this long to spare one.
  Seconds start_cost_s_ = default_down_window_s;
  std::vector<std::shared_ptr<const TenantFits>> fits_;
  std::vector<bool> is_worth_tuning_;  // for each tenant
  std::vector<Choice> hpas_;           // as they were fitted
  Scalers tuned_hpas_;
};

}  // namespace edgewise
