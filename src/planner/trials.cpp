#include "planner/trials.h"

#include <algorithm>
#include <cmath>

#include "planner/replay.h"
#include "planner/spending.h"

namespace edgewise {
namespace {

std::string key_of(const Policy& policy, Fidelity fidelity, int repeat) {
  Json key = {fidelity, repeat, policy.cpu_requests};
  std::vector<Choice> choices = policy.scale;
  choices.insert(choices.end(), {policy.share, policy.power});
  for (const Choice& choice : choices) {
    key.push_back({choice.method, choice.settings});
  }
  return key.dump();
}

Site alone_on(Site site, std::size_t tenant) {
  site.tenants = {site.tenants[tenant]};
  return site;
}

// With few requests, one replay can pass by luck, and a search finds such luck. Those replays are
// also the cheap ones, so they are repeated and the worst counts.
int repeats_for(const History& past, std::size_t tenant) {
  constexpr double enough_requests = 2e6;
  constexpr double most_repeats = 5;
  const double requests = std::max(1.0, past.demand[tenant].requests_between(0, past.length_s));
  return static_cast<int>(std::min(std::ceil(enough_requests / requests), most_repeats));
}

}  // namespace

Trials::Trials(Site site, History past, std::vector<SteadyLoad> steady, std::uint64_t seed)
    : site_(std::move(site)), past_(std::move(past)), steady_(std::move(steady)), seed_(seed) {}

SiteTrial Trials::run(const Policy& policy, Fidelity fidelity, int repeat) const {
  std::unique_lock lock(mutex_);
  Memo& memo = memos_[key_of(policy, fidelity, repeat)];
  lock.unlock();

  std::call_once(memo.done, [&] {
    WorldOptions options{.seed = seed_ + repeat};
    if (fidelity == Fidelity::fast) {
      options.fluid = steady_;
    }
    const Window window = fitted_window(past_);
    memo.trial = judge_trial(site_, replay(site_, past_, window, policy, options), window);
  });
  return memo.trial;
}

TenantTrials::TenantTrials(const Site& site, const History& past, std::size_t tenant,
                           std::uint64_t seed)
    : trials_(alone_on(site, tenant), {past.start, past.length_s, {past.demand[tenant]}},
              {SteadyLoad(site, site.tenants[tenant], seed)}, seed),
      exact_repeats_(repeats_for(past, tenant)) {}

TenantTrial TenantTrials::trial(const Choice& scale, Fidelity fidelity) const {
  const Policy policy = policy_with_scalers(site(), {scale});
  TenantTrial worst = trials_.run(policy, fidelity).tenants.front();
  for (int repeat = 1; fidelity == Fidelity::exact && repeat < exact_repeats_; ++repeat) {
    worst.spent =
        std::max(worst.spent, trials_.run(policy, fidelity, repeat).tenants.front().spent);
  }
  return worst;
}

SiteTrial PowerTrials::trial(const Choice& power, Fidelity fidelity) const {
  Policy policy = policy_;
  policy.power = power;
  return trials_->run(policy, fidelity);
}

}  // namespace edgewise
