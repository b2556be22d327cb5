#include "planner/evaluate/saving_estimate.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "model/scheduling/capacity.h"
#include "planner/evaluate/lower_bound.h"
#include "planner/evaluate/model_check.h"
#include "planner/evaluate/refusals.h"
#include "planner/replay/trials.h"
#include "policy/scale/hpa.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

// An HPA from the tenant's fewest pods, at the highest steady load that its SLO allows.
Choice plain_hpa_choice(const Site& site, const Tenant& tenant, const SteadyLoad& steady) {
  const double load = steady.highest_load_within(tenant.slo, tenant.fewest_replicas());
  const double percent =
      100 * highest_target_cores(site, tenant, load) / to_cores(tenant.pod.nominal_cpu());
  const auto target = static_cast<int>(std::clamp<double>(percent, 1, highest_target_percent));
  return {rival_scaling, hpa_settings(target, tenant.fewest_replicas(), std::nullopt)};
}

// It follows the site's rules without being fitted to them.
Policy plain_policy(const Trials& trials, const SearchOptions& options) {
  const Site& site = trials.site();
  std::vector<Choice> scale;
  scale.reserve(site.tenants.size());
  for (const Tenant& tenant : site.tenants) {
    scale.push_back(forced_choice(tenant).value_or(
        plain_hpa_choice(site, tenant, trials.steady_loads()[scale.size()])));
  }
  Policy policy = policy_with_scalers(site, std::move(scale));
  if (may_lower_requests(options)) {
    const std::vector<Millicores> down_to_the_floors(site.tenants.size());
    policy = with_overcommit(policy, site, policy.overcommit, down_to_the_floors);
  }
  policy.power = plain_reactive_choice(SiteTrials(trials, policy, nullptr));
  return policy;
}

double fitted_bound_kwh(const Scenario& scenario) {
  const History past = past_of(scenario.history, scenario.held_out);
  return lower_bound_kwh(scenario.site, past, fitted_window(past));
}

bool has_same_slo(const Tenant& one, const Tenant& other) {
  return one.slo.latency_s == other.slo.latency_s && one.slo.within == other.slo.within;
}

bool needs_same_pods(const Tenant& one, const Tenant& other) {
  return has_same_slo(one, other) && one.fewest_replicas() == other.fewest_replicas();
}

}  // namespace

SavingEstimate::SavingEstimate(const Scenario& scenario, std::vector<std::size_t> kept,
                               Policy recommended, const Replanner& replanner)
    : site_(&scenario.site),
      kept_(std::move(kept)),
      recommended_(std::move(recommended)),
      replanner_(&replanner),
      steady_(steady_loads_of(scenario.site, replanner.options().seed)) {
  tbb::parallel_invoke([&] { unchanged_.bound_kwh = fitted_bound_kwh(scenario); },
                       [&] { unchanged_.recommended_kwh = replayed_kwh(scenario, false); },
                       [&] { unchanged_.plain_kwh = replayed_kwh(scenario, true); });
}

double SavingEstimate::replayed_kwh(const Scenario& scenario, bool is_plain) const {
  const Site& site = scenario.site;
  const SearchOptions& options = replanner_->options();
  std::vector<SteadyLoad> steady = steady_;
  for (std::size_t tenant = 0; tenant < steady.size(); ++tenant) {
    if (site.tenants[tenant].slo.latency_s != site_->tenants[tenant].slo.latency_s) {
      steady[tenant] = SteadyLoad(site, site.tenants[tenant], options.seed);
    }
  }
  const Trials trials(site, past_of(scenario.history, scenario.held_out), std::move(steady),
                      options.seed);
  return trials.run(is_plain ? plain_policy(trials, options) : recommended_, Fidelity::fast)
      .energy_kwh;
}

double SavingEstimate::share_saved_by(const SiteChange& change) const {
  std::optional<Scenario> as_written = replanner_->scenario_with(change);
  if (!as_written || !can_switch_off(as_written->site) || unchanged_.recommended_kwh <= 0) {
    return 0;
  }
  const Scenario changed = with_tenants_kept(std::move(*as_written), kept_);
  // The recommended policy was fitted to the old minimums and SLOs, and would keep to them.
  const bool is_plain = recommended_.power.method == all_on ||
                        !std::ranges::equal(site_->tenants, changed.site.tenants, needs_same_pods);
  const double before_kwh = is_plain ? unchanged_.plain_kwh : unchanged_.recommended_kwh;
  return std::max(before_kwh - replayed_kwh(changed, is_plain),
                  unchanged_.bound_kwh - fitted_bound_kwh(changed)) /
         unchanged_.recommended_kwh;
}

}  // namespace edgewise
