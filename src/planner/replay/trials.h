#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "policy/tuning/past.h"
#include "world/recording.h"

namespace edgewise {

// Runs `work` for each index as a task of its own, since each takes at least a whole replay.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

// Runs each trial once. Threads may share it.
class TrialMemo {
 public:
  SiteTrial get(const Policy& policy, Fidelity fidelity, const std::function<SiteTrial()>& run);
  std::optional<SiteTrial> find(const Policy& policy, Fidelity fidelity);  // if it is done

 private:
  struct Entry {
    std::once_flag done;
    std::atomic<bool> is_done = false;
    SiteTrial trial;
  };

  Entry& entry_of(const Policy& policy, Fidelity fidelity);

  std::mutex mutex_;
  std::map<std::size_t, Entry> entries_;  // by hash: a forecast's settings are too large to keep
};

// Replays the fitted window of a whole site.
class Trials {
 public:
  Trials(Site site, History past, std::vector<SteadyLoad> steady, std::uint64_t seed);

  const Site& site() const { return site_; }
  const History& history() const { return past_; }
  const std::vector<SteadyLoad>& steady_loads() const { return steady_; }
  std::uint64_t seed() const { return seed_; }

  // Where the window has many requests, an exact trial follows each only in the hardest hours.
  SiteTrial run(const Policy& policy, Fidelity fidelity) const;
  // A fast one that gives nothing if a tenant spends more than its limit.
  std::optional<SiteTrial> run_within(const Policy& policy,
                                      const std::vector<double>& limits) const;
  std::vector<std::vector<int>> replicas_under(const Policy& policy) const;

 private:
  SiteTrial judged_fast(const Recording& recording) const;
  SiteTrial run_fast(const Policy& policy) const;

  Site site_;
  History past_;
  Window window_;
  std::vector<SteadyLoad> steady_;
  std::uint64_t seed_;
  std::optional<double> most_exact_requests_;  // if that is not all of them
  mutable TrialMemo memo_;
  mutable std::mutex mutex_;
  mutable std::set<std::pair<std::size_t, std::vector<double>>>
      lost_;  // a policy's hash, and limits
};

class TenantTrials : public TenantPast {
 public:
  TenantTrials(const Site& site, const History& past, std::size_t tenant, std::uint64_t seed);
  TenantTrials(const TenantTrials& usual, double demand_factor);

  const Site& site() const override { return site_; }
  const History& history() const override { return past_; }
  std::uint64_t seed() const override { return seed_; }
  const SteadyLoad& steady_load() const override { return steady_; }
  TenantTrial trial(const Choice& scale, Fidelity fidelity) const override;

  std::vector<int> replicas_under(const Choice& scale) const;

 private:
  Recording replay_fast(const Policy& policy) const;
  SiteTrial replay_worst_days(const Policy& policy) const;
  SiteTrial replay_repeatedly(const Policy& policy, int repeats) const;

  Site site_;
  History past_;
  SteadyLoad steady_;
  std::uint64_t seed_;
  mutable TrialMemo memo_;
};

using ReplicasByTenant = std::shared_ptr<const std::vector<std::vector<int>>>;

class SiteTrials : public SitePast {
 public:
  SiteTrials(const Trials& trials, Policy policy, ReplicasByTenant replicas, bool for_cost = false)
      : trials_(&trials),
        policy_(std::move(policy)),
        replicas_(std::move(replicas)),
        for_cost_(for_cost) {}

  const Site& site() const override { return trials_->site(); }
  const History& history() const override { return trials_->history(); }
  const SteadyLoad& steady_load(std::size_t tenant) const override {
    return trials_->steady_loads()[tenant];
  }
  const Policy& policy() const override { return policy_; }
  const std::vector<int>& replicas(std::size_t tenant) const override {
    return (*replicas_)[tenant];
  }
  SiteTrial fast_trial(const Policy& policy) const override {
    return trials_->run(policy, Fidelity::fast);
  }
  std::optional<SiteTrial> fast_trial_within(const Policy& policy,
                                             const std::vector<double>& limits) const override {
    return trials_->run_within(policy, limits);
  }
  bool minimises_cost() const override { return for_cost_; }

 private:
  const Trials* trials_;
  Policy policy_;
  ReplicasByTenant replicas_;
  bool for_cost_;
};

}  // namespace edgewise
