#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "policy/tuning/past.h"

namespace edgewise {

// Runs `work` for each index as a task of its own, since each takes at least a whole replay.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

// Runs each trial once. Threads may share it.
class TrialMemo {
 public:
  SiteTrial get(const Policy& policy, Fidelity fidelity, const std::function<SiteTrial()>& run);

 private:
  struct Entry {
    std::once_flag done;
    SiteTrial trial;
  };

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

  SiteTrial run(const Policy& policy, Fidelity fidelity) const;
  std::vector<std::vector<int>> replicas_under(const Policy& policy) const;

 private:
  Site site_;
  History past_;
  std::vector<SteadyLoad> steady_;
  std::uint64_t seed_;
  mutable TrialMemo memo_;
};

class TenantTrials : public TenantPast {
 public:
  TenantTrials(const Site& site, const History& past, std::size_t tenant, std::uint64_t seed);

  const Site& site() const override { return site_; }
  const History& history() const override { return past_; }
  std::uint64_t seed() const override { return seed_; }
  const SteadyLoad& steady_load() const override { return steady_; }
  TenantTrial trial(const Choice& scale, Fidelity fidelity) const override;

  std::vector<int> replicas_under(const Choice& scale) const;

 private:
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
  SiteTrials(const Trials& trials, Policy policy, ReplicasByTenant replicas)
      : trials_(&trials), policy_(std::move(policy)), replicas_(std::move(replicas)) {}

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

 private:
  const Trials* trials_;
  Policy policy_;
  ReplicasByTenant replicas_;
};

}  // namespace edgewise
