#include "planner/replay/trials.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "planner/replay/budget_spent.h"
#include "planner/replay/replay.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

std::size_t hash_of(const Policy& policy, Fidelity fidelity) {
  std::string bytes = Json{fidelity, policy.cpu_requests}.dump();
  const auto add = [&](const Choice& choice) {
    bytes += choice.method;
    Json::to_cbor(choice.settings, bytes);
  };
  std::ranges::for_each(policy.scale, add);
  add(policy.share);
  add(policy.power);
  return std::hash<std::string>()(bytes);
}

Margins margins_of(const Policy& policy, std::size_t tenant) {
  const Feedback feedback = scaler_of(policy.scale[tenant]).feedback;
  const bool can_act = feedback == Feedback::by_scaler ||
                       (feedback == Feedback::by_node_scaler && policy.power.method != all_on);
  return can_act ? feedback_margins : fixed_margins;
}

std::vector<int> replicas_in(const std::vector<TenantMinute>& minutes) {
  std::vector<int> replicas;
  replicas.reserve(minutes.size());
  for (const TenantMinute& minute : minutes) {
    replicas.push_back(
        std::max(minute.replicas, static_cast<int>(std::lround(minute.pod_s / minute_s))));
  }
  return replicas;
}

}  // namespace

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  tbb::parallel_for(std::size_t{0}, count, work, tbb::simple_partitioner());
}

SiteTrial TrialMemo::get(const Policy& policy, Fidelity fidelity,
                         const std::function<SiteTrial()>& run) {
  const std::size_t hash = hash_of(policy, fidelity);
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[hash];
  lock.unlock();

  std::call_once(entry.done, [&] {
    entry.trial = run();
    for (std::size_t tenant = 0; tenant < policy.scale.size(); ++tenant) {
      entry.trial.tenants[tenant].margins = margins_of(policy, tenant);
    }
  });
  return entry.trial;
}

Trials::Trials(Site site, History past, std::vector<SteadyLoad> steady, std::uint64_t seed)
    : site_(std::move(site)), past_(std::move(past)), steady_(std::move(steady)), seed_(seed) {}

SiteTrial Trials::run(const Policy& policy, Fidelity fidelity) const {
  return memo_.get(policy, fidelity, [&] {
    WorldOptions options{.seed = seed_};
    if (fidelity == Fidelity::fast) {
      options.fluid = steady_;
    }
    const Window window = fitted_window(past_);
    return judge_trial(site_, replay(site_, past_, window, policy, options), window,
                       stretch_for(window));
  });
}

std::vector<std::vector<int>> Trials::replicas_under(const Policy& policy) const {
  const Recording recording =
      replay(site_, past_, fitted_window(past_), policy, {.seed = seed_, .fluid = steady_});
  std::vector<std::vector<int>> replicas(recording.tenants.size());
  std::ranges::transform(recording.tenants, replicas.begin(), replicas_in);
  return replicas;
}

TenantTrials::TenantTrials(const Site& site, const History& past, std::size_t tenant,
                           std::uint64_t seed)
    : site_(site_of_tenant(site, tenant)),
      past_(history_of_tenant(past, tenant)),
      steady_(site, site.tenants[tenant], seed),
      seed_(seed) {}

// Only the worst days count, so only those are replayed request by request.
SiteTrial TenantTrials::replay_worst_days(const Policy& policy) const {
  const TenantTrial rough = trial(policy.scale.front(), Fidelity::fast);
  const Window whole = fitted_window(past_);
  const Seconds stretch_s = stretch_for(whole);
  const Seconds start =
      std::max(whole.start, minute_s * std::ceil((rough.worst_end - stretch_s) / minute_s));
  const Window days{
      .warm_up = whole.warm_up, .start = start, .end = std::min(whole.end, start + stretch_s)};
  const WorldOptions options{
      .seed = seed_, .fluid = {&steady_, 1}, .exact_from = start - hour_s / 2};
  SiteTrial exact =
      judge_trial(site_, replay(site_, past_, days, policy, options), days, stretch_s);
  exact.tenants.front().pod_hours = rough.pod_hours;
  return exact;
}

SiteTrial TenantTrials::replay_repeatedly(const Policy& policy, int repeats) const {
  const Window window = fitted_window(past_);
  SiteTrial worst;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    SiteTrial one =
        judge_trial(site_, replay(site_, past_, window, policy, {.seed = seed_ + repeat}), window,
                    stretch_for(window));
    if (repeat == 0 || one.most_spent() > worst.most_spent()) {
      worst = std::move(one);
    }
  }
  return worst;
}

// With few requests, one exact replay can pass by luck, and a search finds such luck. Those replays
// are also the cheap ones, so they are repeated and the worst counts.
TenantTrial TenantTrials::trial(const Choice& scale, Fidelity fidelity) const {
  constexpr double enough_requests = 2e6;
  constexpr double most_repeats = 5;
  const Policy policy = policy_with_scalers(site_, {scale});
  const auto run = [&] {
    const Window window = fitted_window(past_);
    if (fidelity == Fidelity::fast) {
      return judge_trial(site_, replay_alone(site_, past_, window, policy, steady_, seed_), window,
                         stretch_for(window));
    }
    const double requests = std::max(1.0, past_.demand.front().requests_between(0, past_.length_s));
    const double repeats = std::min(std::ceil(enough_requests / requests), most_repeats);
    return requests > 2 * enough_requests ? replay_worst_days(policy)
                                          : replay_repeatedly(policy, static_cast<int>(repeats));
  };
  return memo_.get(policy, fidelity, run).tenants.front();
}

std::vector<int> TenantTrials::replicas_under(const Choice& scale) const {
  const Policy policy = policy_with_scalers(site_, {scale});
  const Window window = fitted_window(past_);
  // The single-tenant world cannot imitate another tool that scales the tenant.
  const Recording recording =
      tenant().is_kept()
          ? replay(site_, past_, window, policy, {.seed = seed_, .fluid = {&steady_, 1}})
          : replay_alone(site_, past_, window, policy, steady_, seed_);
  return replicas_in(recording.tenants.front());
}

}  // namespace edgewise
