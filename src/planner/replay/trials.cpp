#include "planner/replay/trials.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "planner/replay/budget_spent.h"
#include "planner/replay/hardest_hours.h"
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

TrialMemo::Entry& TrialMemo::entry_of(const Policy& policy, Fidelity fidelity) {
  const std::size_t hash = hash_of(policy, fidelity);
  const std::scoped_lock lock(mutex_);
  return entries_[hash];
}

SiteTrial TrialMemo::get(const Policy& policy, Fidelity fidelity,
                         const std::function<SiteTrial()>& run) {
  Entry& entry = entry_of(policy, fidelity);
  std::call_once(entry.done, [&] {
    entry.trial = run();
    for (std::size_t tenant = 0; tenant < policy.scale.size(); ++tenant) {
      entry.trial.tenants[tenant].margins = margins_of(policy, tenant);
    }
    entry.is_done = true;
  });
  return entry.trial;
}

std::optional<SiteTrial> TrialMemo::find(const Policy& policy, Fidelity fidelity) {
  const Entry& entry = entry_of(policy, fidelity);
  return entry.is_done ? std::optional(entry.trial) : std::nullopt;
}

Trials::Trials(Site site, History past, std::vector<SteadyLoad> steady, std::uint64_t seed)
    : site_(std::move(site)),
      past_(std::move(past)),
      window_(fitted_window(past_)),
      steady_(std::move(steady)),
      seed_(seed),
      most_exact_requests_(requests_to_follow(site_, past_, window_)) {}

SiteTrial Trials::judged_fast(const Recording& recording) const {
  SiteTrial trial = judge_trial(site_, recording, window_, stretch_for(window_));
  if (most_exact_requests_) {
    trial.hardest_hours = hardest_hours(site_, recording, window_, *most_exact_requests_);
  }
  return trial;
}

SiteTrial Trials::run_fast(const Policy& policy) const {
  return memo_.get(policy, Fidelity::fast, [&] {
    return judged_fast(replay(site_, past_, window_, policy, {.seed = seed_, .fluid = steady_}));
  });
}

SiteTrial Trials::run(const Policy& policy, Fidelity fidelity) const {
  if (fidelity == Fidelity::fast) {
    return run_fast(policy);
  }
  return memo_.get(policy, fidelity, [&] {
    WorldOptions options{.seed = seed_};
    if (most_exact_requests_) {
      options.fluid = steady_;
      options.exact = run_fast(policy).hardest_hours;
    }
    return judge_trial(site_, replay(site_, past_, window_, policy, options), window_,
                       stretch_for(window_));
  });
}

// The answer is the same whether or not the whole trial is known already, which may depend on
// other threads.
std::optional<SiteTrial> Trials::run_within(const Policy& policy,
                                            const std::vector<double>& limits) const {
  std::optional<SiteTrial> trial = memo_.find(policy, Fidelity::fast);
  if (!trial) {
    const std::pair attempt(hash_of(policy, Fidelity::fast), limits);
    if (const std::scoped_lock lock(mutex_); lost_.contains(attempt)) {
      return std::nullopt;
    }
    const std::optional<Recording> recording =
        replay_unless_lost(site_, past_, window_, policy, {.seed = seed_, .fluid = steady_},
                           spending_referee(site_, window_, limits));
    if (!recording) {
      const std::scoped_lock lock(mutex_);
      lost_.insert(attempt);
      return std::nullopt;
    }
    trial = memo_.get(policy, Fidelity::fast, [&] { return judged_fast(*recording); });
  }
  const bool is_within =
      std::ranges::equal(trial->tenants, limits, std::less_equal{}, &TenantTrial::spent);
  return is_within ? trial : std::nullopt;
}

std::vector<std::vector<int>> Trials::replicas_under(const Policy& policy) const {
  const Recording recording =
      replay(site_, past_, window_, policy, {.seed = seed_, .fluid = steady_});
  memo_.get(policy, Fidelity::fast, [&] { return judged_fast(recording); });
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

TenantTrials::TenantTrials(const TenantTrials& usual, double demand_factor)
    : site_(usual.site_), past_(usual.past_), steady_(usual.steady_), seed_(usual.seed_) {
  past_.demand.front() = past_.demand.front().times(demand_factor);
}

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
      .seed = seed_, .fluid = {&steady_, 1}, .exact = {{.from = start - hour_s / 2}}};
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
      return judge_trial(site_, replay_fast(policy), window, stretch_for(window));
    }
    const double requests = std::max(1.0, past_.demand.front().requests_between(0, past_.length_s));
    const double repeats = std::min(std::ceil(enough_requests / requests), most_repeats);
    return requests > 2 * enough_requests ? replay_worst_days(policy)
                                          : replay_repeatedly(policy, static_cast<int>(repeats));
  };
  return memo_.get(policy, fidelity, run).tenants.front();
}

// The single-tenant world cannot imitate another tool that scales the tenant.
Recording TenantTrials::replay_fast(const Policy& policy) const {
  const Window window = fitted_window(past_);
  return tenant().is_kept()
             ? replay(site_, past_, window, policy, {.seed = seed_, .fluid = {&steady_, 1}})
             : replay_alone(site_, past_, window, policy, steady_, seed_);
}

std::vector<int> TenantTrials::replicas_under(const Choice& scale) const {
  return replicas_in(replay_fast(policy_with_scalers(site_, {scale})).tenants.front());
}

}  // namespace edgewise
