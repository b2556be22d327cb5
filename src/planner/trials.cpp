#include "planner/trials.h"

#include "planner/replay.h"
#include "planner/spending.h"

namespace edgewise {
namespace {

std::string key_of(const Policy& policy, Fidelity fidelity) {
  Json key = {fidelity, policy.cpu_requests};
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

}  // namespace

Trials::Trials(Site site, History past, std::vector<SteadyLoad> steady, std::uint64_t seed)
    : site_(std::move(site)), past_(std::move(past)), steady_(std::move(steady)), seed_(seed) {}

SiteTrial Trials::run(const Policy& policy, Fidelity fidelity) const {
  std::unique_lock lock(mutex_);
  Memo& memo = memos_[key_of(policy, fidelity)];
  lock.unlock();

  std::call_once(memo.done, [&] {
    WorldOptions options{.seed = seed_};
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
              {SteadyLoad(site, site.tenants[tenant], seed)}, seed) {}

TenantTrial TenantTrials::trial(const Choice& scale, Fidelity fidelity) const {
  return trials_.run(policy_with_scalers(site(), {scale}), fidelity).tenants.front();
}

SiteTrial PowerTrials::trial(const Choice& power, Fidelity fidelity) const {
  Policy policy = policy_;
  policy.power = power;
  return trials_->run(policy, fidelity);
}

}  // namespace edgewise
