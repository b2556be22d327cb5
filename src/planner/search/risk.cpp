#include "planner/search/risk.h"

#include <algorithm>
#include <cmath>

#include "planner/search/design_bursts.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

// A plan is taken to run for as long as is held out by default, or for a week, and to meet one
// design burst of each tenant in that time. The trial has one every day.
double days_a_burst(const Tenant& tenant, const History& past) {
  const Seconds runs_s = past.length_s * default_held_out_share / (1 - default_held_out_share);
  return std::clamp(std::min(runs_s, tenant.slo.window_s.value_or(never)) / day_s, 1.0, 7.0);
}

// Both risks are next to nothing while a tenant keeps well within its budget. Far beyond it they
// grow by the logarithm: the further off a burst is, the smaller a one would do.
double risk_in_a_burst(double spent, const Margins& margins) {
  return std::log1p(std::pow(spent / margins.site, 3)) / 3;
}

double risk_on_usual_days(double spent, const Margins& margins) {
  constexpr double well_within = 0.75;
  const double beyond = std::max(0.0, spent - well_within * margins.tuning);
  return std::log1p(2 * beyond * beyond) / 2;
}

}  // namespace

// Where there are many tenants, each has a smaller part of the site to answer for.
double Assessment::surcharge() const {
  constexpr double for_one = 0.2;
  constexpr double for_all = 1.2;
  double share = 0;
  for (const Exposure& tenant : tenants) {
    share += tenant.risk * std::min(for_one, for_all / static_cast<double>(tenants.size()));
  }
  return share;
}

Assessor::Assessor(const Trials& trials, bool for_cost)
    : trials_(&trials),
      with_bursts_(trials.site(), with_design_bursts(trials.site(), trials.history()),
                   trials.steady_loads(), trials.seed()),
      for_cost_(for_cost) {}

Assessment Assessor::assess(Policy policy) const {
  return assess_if_below(std::move(policy), never).value();
}

std::optional<Assessment> Assessor::assess_if_below(Policy policy, double most) const {
  const Site& site = trials_->site();
  Assessment found;
  for (const TenantTrial& tenant : with_bursts_.run(policy, Fidelity::fast).tenants) {
    const double spent =
        tenant.spent / days_a_burst(site.tenants[found.tenants.size()], trials_->history());
    found.tenants.push_back({spent, risk_in_a_burst(spent, tenant.margins)});
  }
  if (found.surcharge() >= most) {
    return std::nullopt;
  }
  found.trial = trials_->run(policy, Fidelity::fast);
  for (std::size_t tenant = 0; tenant < found.tenants.size(); ++tenant) {
    const TenantTrial& usual = found.trial.tenants[tenant];
    found.tenants[tenant].spent = std::max(found.tenants[tenant].spent, usual.spent);
    found.tenants[tenant].risk += risk_on_usual_days(usual.spent, usual.margins);
  }
  found.cost = cost_with_wear(site, found.trial, for_cost_);
  found.policy = std::move(policy);
  return found;
}

}  // namespace edgewise
