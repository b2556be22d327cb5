#include "planner/search/scaler_fits.h"

#include <algorithm>

#include "policy/registry.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

// A method that needs the controller must save this much over one that Kubernetes runs by itself,
// as it adds something that can fail.
constexpr double controller_handicap = 1.02;
// Small enough only to settle a tie, for the tuned HPA, which operators already know.
constexpr double non_rival_handicap = 1.005;
// A fast fit tries few settings. A full one is assumed to save no more than this share of the
// pod-hours, so a method that is further behind is not fitted again.
constexpr double most_gain_from_refining = 0.12;
// A scaler that lost its margin on the whole site is fitted again to this share of its budget. The
// step is large, because there is only one such retry.
constexpr double tightened_share = 0.5;

ScalingGoal goal_of(const ScalingMethod& method, Fidelity fidelity) {
  return {.budget = (method.feedback == Feedback::none ? fixed_margins : feedback_margins).tuning,
          .fidelity = fidelity};
}

// The rival is always needed exactly, and an agent costs too much to train twice.
bool is_fitted_exactly_at_once(const ScalingMethod& method) {
  return method.name == rival_scaling || method.only_when_named;
}

}  // namespace

ScalerFits::ScalerFits(const Site& site, const History& past, const SearchOptions& options)
    : options_(&options), alone_(site.tenants.size()), own_(site.tenants.size()) {
  for (const ScalingMethod& method : scaling_methods()) {
    const bool takes_part =
        allows(options.scale, method.name) && !(method.only_when_named && options.scale.empty());
    if (method.name == rival_scaling || (takes_part && method.fit != nullptr)) {
      methods_.push_back(&method);
    }
  }
  by_method_.assign(methods_.size(), std::vector<Choice>(alone_.size()));
  for_each_in_parallel(alone_.size(), [&](std::size_t tenant) {
    alone_[tenant] = std::make_unique<TenantTrials>(site, past, tenant, options.seed);
    fit_tenant(tenant);
    options.progress("  fitted " + site.tenants[tenant].name);
  });
}

void ScalerFits::fit_tenant(std::size_t tenant) {
  const Tenant& settings = alone_[tenant]->tenant();
  const std::optional<Choice> forced = forced_choice(settings);
  for_each_in_parallel(methods_.size(), [&](std::size_t at) {
    const ScalingMethod& method = *methods_[at];
    const Fidelity fidelity = is_fitted_exactly_at_once(method) ? Fidelity::exact : Fidelity::fast;
    by_method_[at][tenant] = forced ? *forced : fit(method, tenant, goal_of(method, fidelity));
  });
  if (forced || settings.scale.empty()) {
    own_[tenant] = forced;
    return;
  }
  // A method that cannot be fitted alone gets its settings later, with the whole site's.
  const ScalingMethod& named = method_named(scaling_methods(), settings.scale);
  own_[tenant] = named.fit != nullptr ? fit(named, tenant, goal_of(named, Fidelity::exact))
                                      : Choice{settings.scale};
}

std::vector<Choice> ScalerFits::with_own_methods(std::vector<Choice> scale) const {
  for (std::size_t tenant = 0; tenant < scale.size(); ++tenant) {
    if (own_[tenant] && own_[tenant]->method != scale[tenant].method) {
      scale[tenant] = *own_[tenant];
    }
  }
  return scale;
}

Choice ScalerFits::fit(const ScalingMethod& method, std::size_t tenant, ScalingGoal goal) const {
  return {std::string(method.name), method.fit(*alone_[tenant], goal)};
}

std::vector<SteadyLoad> ScalerFits::steady_loads() const {
  std::vector<SteadyLoad> steady;
  steady.reserve(alone_.size());
  for (const auto& tenant : alone_) {
    steady.push_back(tenant->steady_load());
  }
  return steady;
}

std::vector<Choice> ScalerFits::tuned_hpas_within_requests() const {
  std::vector<Choice> scale = tuned_hpas();
  for_each_in_parallel(scale.size(), [&](std::size_t tenant) {
    if (aims_above_request(scale[tenant].settings)) {
      scale[tenant] = fit(*methods_.front(), tenant, {.within_request = true});
    }
  });
  return scale;
}

// Lower is better: first how far it is over its budget, and then its pod-hours.
std::pair<double, double> ScalerFits::price_of(const Choice& choice, std::size_t tenant,
                                               Fidelity fidelity) const {
  const ScalingMethod& method = scaler_of(choice);
  const TenantTrial trial =
      alone_[tenant]->trial(choice, is_fitted_exactly_at_once(method) ? Fidelity::exact : fidelity);
  const double handicap = (method.needs_controller ? controller_handicap : 1) *
                          (method.name == rival_scaling ? 1 : non_rival_handicap);
  return {trial.spent <= trial.margins.tuning ? 0 : trial.spent / trial.margins.site,
          trial.pod_hours * handicap};
}

// The exact world is asked about the fast world's first choice, and then about any other that may
// still be better.
Choice ScalerFits::cheapest_for(std::size_t tenant, Fidelity fidelity) const {
  if (own_[tenant]) {
    return *own_[tenant];
  }
  std::vector<std::pair<std::pair<double, double>, std::size_t>> ranking;
  for (std::size_t at = 0; at < methods_.size(); ++at) {
    // An HPA keeps its maximum, so it cannot hold a count. That method must be asked for.
    const bool is_out_of_reach = methods_[at]->holds_a_count &&
                                 alone_[tenant]->tenant().has_hpa() && options_->scale.empty();
    if (allows(options_->scale, methods_[at]->name) && !is_out_of_reach) {
      ranking.emplace_back(price_of(by_method_[at][tenant], tenant, Fidelity::fast), at);
    }
  }
  std::ranges::sort(ranking);
  if (fidelity == Fidelity::fast) {
    return by_method_[ranking.front().second][tenant];
  }
  Choice best;
  std::pair least{never, never};
  for (const auto& [rough_price, at] : ranking) {
    if (std::pair(rough_price.first, rough_price.second * (1 - most_gain_from_refining)) >= least) {
      break;
    }
    const ScalingMethod& method = *methods_[at];
    Choice choice = is_fitted_exactly_at_once(method)
                        ? by_method_[at][tenant]
                        : fit(method, tenant, goal_of(method, Fidelity::exact));
    if (const auto price = price_of(choice, tenant, Fidelity::exact); price < least) {
      least = price;
      best = std::move(choice);
    }
  }
  return best;
}

std::vector<Choice> ScalerFits::cheapest(Fidelity fidelity) const {
  if (methods_.size() == 1 && !allows(options_->scale, rival_scaling)) {
    return {};
  }
  std::vector<Choice> scale(alone_.size());
  for_each_in_parallel(scale.size(),
                       [&](std::size_t tenant) { scale[tenant] = cheapest_for(tenant, fidelity); });
  return scale;
}

bool ScalerFits::can_tighten(const std::vector<Choice>& scale) const {
  return std::ranges::equal(scale, alone_, [](const Choice& choice, const auto& alone) {
    return scaler_of(choice).fit != nullptr || forced_choice(alone->tenant());
  });
}

std::vector<Choice> ScalerFits::tightened(std::vector<Choice> scale,
                                          const std::vector<std::size_t>& tenants) const {
  for_each_in_parallel(tenants.size(), [&](std::size_t at) {
    Choice& choice = scale[tenants[at]];
    const ScalingMethod& method = scaler_of(choice);
    if (!method.only_when_named && !forced_choice(alone_[tenants[at]]->tenant())) {
      ScalingGoal goal = goal_of(method, Fidelity::exact);
      goal.budget *= tightened_share;
      goal.within_request = !aims_above_request(choice.settings);
      choice = fit(method, tenants[at], goal);
    }
  });
  return scale;
}

}  // namespace edgewise
