#include "planner/search/tenant_fits.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "policy/registry.h"

namespace edgewise {
namespace {

// The past says how much a scaler spends, but not how close it came to spending far more. A replay
// with this much more demand does.
constexpr double stress = 1.5;

// A lower load meets demand that rises, and a higher minimum meets a burst that is over before a
// pod can start.
constexpr std::array<Caution, 6> cautions{
    {{1, 1}, {1.25, 1}, {1.6, 1}, {1.25, 1.25}, {1.6, 1.6}, {2, 2.5}}};

double risk_of(const TenantTrial& stressed, const Caution& caution) {
  // What is left where the past shows no risk at all. It makes caution win where it is free.
  constexpr double unseen = 0.05;
  return std::log1p(stressed.spent) / 2 + unseen / caution.at_a_load;
}

// Which servers may go off means nothing to a tenant that has them all.
Site site_to_fit_in(const Site& site, std::size_t tenant) {
  Site alone{.timezone = site.timezone,
             .metrics = site.metrics,
             .min_servers = 1,
             .servers = site.servers,
             .tenants = {site.tenants[tenant]}};
  for (Server& server : alone.servers) {
    server.keep_on = false;
  }
  return alone;
}

}  // namespace

TenantFits::TenantFits(const Site& site, const History& past, std::size_t tenant,
                       std::uint64_t seed)
    : alone_(site, past, tenant, seed), stressed_(alone_, stress) {}

// No lock is held during a fit. It runs tasks, and its thread may take up another's meanwhile.
Choice TenantFits::fit(const ScalingMethod& method, const ScalingGoal& goal) const {
  std::unique_lock lock(mutex_);
  for (const Fitted& known : fitted_) {
    if (known.method == &method && known.goal == goal) {
      return known.choice;
    }
  }
  lock.unlock();
  Choice choice{std::string(method.name), method.fit(alone_, goal)};
  lock.lock();
  fitted_.push_back({&method, goal, choice});
  return choice;
}

std::vector<ScalerOption> TenantFits::frontier_of(const Choice& scale) const {
  std::unique_lock lock(mutex_);
  for (const std::vector<ScalerOption>& known : frontiers_) {
    if (known.front().scale == scale) {
      return known;
    }
  }
  lock.unlock();
  const ScalingMethod& method = scaler_of(scale);
  std::vector<ScalerOption> options{{scale, alone_.replicas_under(scale)}};
  if (method.with_caution != nullptr && !forced_choice(tenant())) {
    options.resize(cautions.size());
    for_each_in_parallel(options.size(), [&](std::size_t at) {
      ScalerOption& option = options[at];
      if (at > 0) {
        option.scale = {scale.method, method.with_caution(tenant(), scale.settings, cautions[at])};
        option.replicas = alone_.replicas_under(option.scale);
      }
      option.risk = risk_of(stressed_.trial(option.scale, Fidelity::fast), cautions[at]);
    });
  } else {
    options.front().risk = risk_of(stressed_.trial(scale, Fidelity::fast), {});
  }
  lock.lock();
  frontiers_.push_back(options);
  return options;
}

std::shared_ptr<const TenantFits> FitCache::fits_of(const Site& site, const History& past,
                                                    std::size_t tenant, std::uint64_t seed) {
  const Site alone = site_to_fit_in(site, tenant);
  const History own = history_of_tenant(past, tenant);
  std::unique_lock lock(mutex_);
  for (const std::shared_ptr<const TenantFits>& fits : known_) {
    const TenantTrials& known = fits->alone();
    if (known.tenant() == alone.tenants.front() && known.site().servers == alone.servers &&
        known.site().metrics == alone.metrics && known.site().timezone == alone.timezone &&
        known.seed() == seed && known.history() == own) {
      return fits;
    }
  }
  lock.unlock();
  auto fits = std::make_shared<const TenantFits>(alone, own, 0, seed);
  lock.lock();
  return known_.emplace_back(std::move(fits));
}

double tuning_budget(const ScalingMethod& method) {
  return (method.feedback == Feedback::none ? fixed_margins : feedback_margins).tuning;
}

}  // namespace edgewise
