#include "planner/search/scaler_choice.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"
#include "planner/search/fewest_pods.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

// Of the site's energy: what it is worth to take a tenant from a likely miss to none. Where there
// are many tenants, they share a limit.
double worth_of_safety(const Site& site) {
  constexpr double for_one = 0.02;
  constexpr double for_all = 0.15;
  return std::min(for_one, for_all / static_cast<double>(site.tenants.size()));
}

// A method that needs the controller adds something that can fail. This is counted as risk.
constexpr double risk_of_the_controller = 0.05;

bool may_switch_off(const Site& site, const SearchOptions& options) {
  return can_switch_off(site) && options.power != std::set<std::string>{all_on};
}

// What a scaler would have that knew each minute's demand, and whose pods were ready at once.
std::vector<int> ideal_replicas(const TenantTrials& alone) {
  const Tenant& tenant = alone.tenant();
  const double pod_rate = saturated_rate(alone.site(), tenant) *
                          alone.steady_load().highest_load_within(tenant.slo, most_replicas);
  std::vector<int> replicas;
  for (std::size_t minute = 0; minute_s * static_cast<double>(minute) < alone.history().length_s;
       ++minute) {
    const Seconds from = minute_s * static_cast<double>(minute);
    const double rate =
        alone.history().demand[0].requests_between(from, from + minute_s) / minute_s;
    replicas.push_back(static_cast<int>(std::clamp<double>(
        std::ceil(rate / pod_rate), tenant.fewest_replicas(), tenant.max_replicas)));
  }
  return replicas;
}

// The SLO is a constraint, so no price may buy a scaler that misses even with the site to itself,
// while another does clearly better.
void drop_those_that_miss(const TenantTrials& alone, std::vector<Choice>& scalers) {
  constexpr double clearly_more = 1.25;
  const auto spent = [&](const Choice& scale) { return alone.trial(scale, Fidelity::fast).spent; };
  const double least = spent(std::ranges::min(scalers, {}, spent));
  const double most = least <= 1 ? 1 : clearly_more * least;
  std::erase_if(scalers, [&](const Choice& scale) { return spent(scale) > most; });
}

}  // namespace

ScalerChoice::ScalerChoice(const Site& site, const History& past, const SearchOptions& options)
    : site_(&site),
      options_(&options),
      price_(site, past, may_switch_off(site, options)),
      fits_(site.tenants.size()),
      hpas_(site.tenants.size()) {
  const ScalingMethod& rival = method_named(scaling_methods(), rival_scaling);
  for_each_in_parallel(fits_.size(), [&](std::size_t tenant) {
    fits_[tenant] = options.cache->fits_of(site, past, tenant, options.seed);
    hpas_[tenant] = fit(tenant, rival, Effort::rough);
  });
  if (is_for_pods() || hpas_.empty()) {
    tuned_hpas_ = {hpas_, hpas_};
    return;
  }
  // The SLOs come first, and a pod that is kept to spare a start may take another tenant's room.
  if (would_overfill_the_site(hpas_)) {
    start_cost_s_ = 0;
    for_each_in_parallel(hpas_.size(), [&](std::size_t tenant) {
      hpas_[tenant] = fit(tenant, rival, Effort::rough);
    });
  }
  is_worth_tuning_ = tenants_worth_tuning(hpas_);
  Fitted fitted(hpas_.size());
  for_each_in_parallel(fits_.size(), [&](std::size_t tenant) {
    if (is_worth_tuning_[tenant]) {
      hpas_[tenant] = fit(tenant, rival, Effort::full);
    }
    fitted[tenant] = {hpas_[tenant]};
  });
  tuned_hpas_ = choose_together(fitted);
}

// Where pods are the objective they are tuned to the last one, and only the exact world can tell
// that this is safe. Otherwise the whole site's exact replay does.
Choice ScalerChoice::fit(std::size_t tenant, const ScalingMethod& method, Effort effort) const {
  if (std::optional<Choice> forced = forced_choice(site_->tenants[tenant])) {
    return *forced;
  }
  ScalingGoal goal{.budget = tuning_budget(method)};
  if (!is_for_pods() && !method.only_when_named) {
    goal.fidelity = Fidelity::fast;
    goal.effort = effort;
    goal.start_cost_s = start_cost_s_;
  }
  return fits_[tenant]->fit(method, goal);
}

std::vector<SteadyLoad> ScalerChoice::steady_loads() const {
  std::vector<SteadyLoad> steady;
  steady.reserve(fits_.size());
  for (const auto& tenant : fits_) {
    steady.push_back(tenant->alone().steady_load());
  }
  return steady;
}

Resources ScalerChoice::cheapest_pod_of(std::size_t tenant) const {
  const Tenant& settings = site_->tenants[tenant];
  Resources pod = settings.pod.reservation();
  if (options_->overcommit != std::set<std::string>{as_requested}) {
    pod.cpu = settings.least_cpu_request();
  }
  return pod;
}

// In any minute, and with the lowest CPU requests that a plan may give.
bool ScalerChoice::would_overfill_the_site(const std::vector<Choice>& scale) const {
  std::vector<std::vector<int>> replicas(scale.size());
  for_each_in_parallel(scale.size(), [&](std::size_t tenant) {
    replicas[tenant] = alone(tenant).replicas_under(scale[tenant]);
  });
  Resources capacity;
  for (const Server& server : site_->servers) {
    capacity += server.capacity;
  }
  std::vector<Resources> left(replicas.front().size(), capacity);
  for (std::size_t tenant = 0; tenant < scale.size(); ++tenant) {
    const Resources pod = cheapest_pod_of(tenant);
    for (std::size_t minute = 0; minute < left.size(); ++minute) {
      const int pods = replicas[tenant][minute];
      left[minute].cpu -= pods * pod.cpu;
      left[minute].memory -= pods * pod.memory;
      left[minute].pods -= pods;
    }
  }
  return std::ranges::any_of(
      left, [](const Resources& room) { return room.cpu < 0 || room.memory < 0 || room.pods < 0; });
}

// Those for which a perfect scaler would save energy, alone or together with the others', and
// those whose HPA has no margin.
std::vector<bool> ScalerChoice::tenants_worth_tuning(const std::vector<Choice>& scale) const {
  constexpr double worth_for_all = 0.03;
  constexpr double worth_for_one = 0.005;
  std::vector<std::array<ServerPrice::Peaks, 2>> peaks(scale.size());  // as it is, and ideal
  for_each_in_parallel(scale.size(), [&](std::size_t tenant) {
    const std::vector<int> replicas = alone(tenant).replicas_under(scale[tenant]);
    const bool is_forced = forced_choice(site_->tenants[tenant]).has_value();
    peaks[tenant] = {price_.peaks_of(replicas),
                     price_.peaks_of(is_forced ? replicas : ideal_replicas(alone(tenant)))};
  });
  std::array loads{price_.base_load(), price_.base_load()};
  for (std::size_t tenant = 0; tenant < scale.size(); ++tenant) {
    price_.add(loads[0], tenant, peaks[tenant][0], cheapest_pod_of(tenant));
    price_.add(loads[1], tenant, peaks[tenant][1], cheapest_pod_of(tenant));
  }
  const double kwh = price_.kwh_of(loads[0]);
  const bool pods_matter = price_.kwh_of(loads[1]) < (1 - worth_for_all) * kwh;
  std::vector<bool> is_worth;
  for (std::size_t tenant = 0; tenant < scale.size(); ++tenant) {
    const auto change_in = [&](std::size_t side) {
      ServerPrice::Load load = loads[side];
      price_.add(load, tenant, peaks[tenant][side], cheapest_pod_of(tenant), -1);
      price_.add(load, tenant, peaks[tenant][1 - side], cheapest_pod_of(tenant));
      return price_.kwh_of(load) - price_.kwh_of(loads[side]);
    };
    is_worth.push_back(
        !forced_choice(site_->tenants[tenant]) &&
        ((pods_matter && std::max(-change_in(0), change_in(1)) > worth_for_one * kwh) ||
         !alone(tenant).trial(scale[tenant], Fidelity::fast).has_margin()));
  }
  return is_worth;
}

// Each tenant in turn takes the option that is best for the site, given those of the others, until
// none changes. They start bold, so that no server is on at first for caution alone.
ScalerChoice::Scalers ScalerChoice::choose_together(const Fitted& fitted) const {
  struct Priced {
    Choice scale;
    const Choice* bold;
    ServerPrice::Peaks peaks;
    double risk;
  };
  std::vector<std::vector<Priced>> options(fitted.size());
  for_each_in_parallel(fitted.size(), [&](std::size_t tenant) {
    for (const Choice& scale : fitted[tenant]) {
      const double handicap = scaler_of(scale).needs_controller ? risk_of_the_controller : 0;
      for (ScalerOption& option : fits_[tenant]->frontier_of(scale)) {
        options[tenant].push_back({std::move(option.scale), &scale,
                                   price_.peaks_of(option.replicas), option.risk + handicap});
      }
    }
  });

  std::vector<const Priced*> chosen;
  ServerPrice::Load load = price_.base_load();
  for (const std::vector<Priced>& own : options) {
    price_.add(load, chosen.size(), own.front().peaks, cheapest_pod_of(chosen.size()));
    chosen.push_back(&own.front());
  }
  const double kwh_a_risk = worth_of_safety(*site_) * price_.kwh_of(load);
  constexpr int most_rounds = 10;
  std::vector<const Priced*> before;
  for (int round = 0; round < most_rounds && chosen != before; ++round) {
    before = chosen;
    for (std::size_t tenant = 0; tenant < chosen.size(); ++tenant) {
      const Resources pod = cheapest_pod_of(tenant);
      price_.add(load, tenant, chosen[tenant]->peaks, pod, -1);
      std::vector<double> costs;
      for (const Priced& option : options[tenant]) {
        price_.add(load, tenant, option.peaks, pod);
        costs.push_back(price_.kwh_of(load) + kwh_a_risk * option.risk);
        price_.add(load, tenant, option.peaks, pod, -1);
      }
      chosen[tenant] = &options[tenant][std::ranges::min_element(costs) - costs.begin()];
      price_.add(load, tenant, chosen[tenant]->peaks, pod);
    }
  }

  Scalers scalers;
  for (const Priced* option : chosen) {
    scalers.cautious.push_back(option->scale);
    scalers.bold.push_back(*option->bold);
  }
  return scalers;
}

std::vector<const ScalingMethod*> ScalerChoice::methods_for(std::size_t tenant) const {
  const Tenant& settings = site_->tenants[tenant];
  if (forced_choice(settings)) {
    return {&method_named(scaling_methods(), rival_scaling)};
  }
  const bool is_named = !settings.scale.empty() || !options_->scale.empty();
  std::vector<const ScalingMethod*> methods;
  for (const ScalingMethod& method : scaling_methods()) {
    // An HPA keeps its maximum, so it cannot hold a count. That method must be asked for.
    const bool must_be_named =
        method.only_when_named || (method.holds_a_count && settings.has_hpa()) ||
        (method.name != rival_scaling && !is_for_pods() && !is_worth_tuning_[tenant]);
    if (method.fit != nullptr && allows(*options_, settings, method.name) &&
        (is_named || !must_be_named)) {
      methods.push_back(&method);
    }
  }
  return methods;
}

// A tenant that is to have a method which is not fitted alone has its HPA here.
std::optional<ScalerChoice::Scalers> ScalerChoice::any_methods() const {
  Fitted fitted(fits_.size());
  for (std::size_t tenant = 0; tenant < fitted.size(); ++tenant) {
    if (methods_for(tenant).empty() && site_->tenants[tenant].scale.empty()) {
      return std::nullopt;
    }
  }
  for_each_in_parallel(fitted.size(), [&](std::size_t tenant) {
    const std::vector<const ScalingMethod*> methods = methods_for(tenant);
    if (methods.empty() || forced_choice(site_->tenants[tenant])) {
      fitted[tenant] = {hpas_[tenant]};
    } else if (is_for_pods()) {
      fitted[tenant] = {scaler_with_fewest_pods(*fits_[tenant], methods)};
    } else {
      const Effort effort = is_worth_tuning_[tenant] ? Effort::full : Effort::rough;
      fitted[tenant].resize(methods.size());
      for_each_in_parallel(methods.size(), [&](std::size_t at) {
        fitted[tenant][at] = fit(tenant, *methods[at], effort);
      });
      drop_those_that_miss(alone(tenant), fitted[tenant]);
    }
  });
  if (!is_for_pods() && !fitted.empty()) {
    return choose_together(fitted);
  }
  Scalers scalers;
  for (const std::vector<Choice>& own : fitted) {
    scalers.cautious.push_back(own.front());
  }
  scalers.bold = scalers.cautious;
  return scalers;
}

// A method that cannot be fitted alone gets its settings later, with the whole site's.
std::vector<Choice> ScalerChoice::with_own_methods(std::vector<Choice> scale) const {
  for (std::size_t tenant = 0; tenant < scale.size(); ++tenant) {
    const Tenant& settings = site_->tenants[tenant];
    if (const std::optional<Choice> forced = forced_choice(settings)) {
      scale[tenant] = *forced;
    } else if (!settings.scale.empty() && settings.scale != scale[tenant].method) {
      const ScalingMethod& named = method_named(scaling_methods(), settings.scale);
      scale[tenant] =
          named.fit != nullptr ? fit(tenant, named, Effort::full) : Choice{settings.scale};
    }
  }
  return scale;
}

}  // namespace edgewise
