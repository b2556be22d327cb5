#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "policy/past.h"

namespace edgewise {

// Replays the fitted window of one site, once for each policy. Threads may share it.
class Trials {
 public:
  Trials(Site site, History past, std::vector<SteadyLoad> steady, std::uint64_t seed);

  const Site& site() const { return site_; }
  const History& history() const { return past_; }
  std::uint64_t seed() const { return seed_; }
  const std::vector<SteadyLoad>& steady_loads() const { return steady_; }
  // Each `repeat` meets other requests at the same rates.
  SiteTrial run(const Policy& policy, Fidelity fidelity, int repeat = 0) const;

 private:
  struct Memo {
    std::once_flag done;
    SiteTrial trial;
  };

  Site site_;
  History past_;
  std::vector<SteadyLoad> steady_;
  std::uint64_t seed_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Memo> memos_;
};

class TenantTrials : public TenantPast {
 public:
  TenantTrials(const Site& site, const History& past, std::size_t tenant, std::uint64_t seed);

  const Site& site() const override { return trials_.site(); }
  const History& history() const override { return trials_.history(); }
  std::uint64_t seed() const override { return trials_.seed(); }
  const SteadyLoad& steady_load() const override { return trials_.steady_loads().front(); }
  TenantTrial trial(const Choice& scale, Fidelity fidelity) const override;

 private:
  Trials trials_;
  int exact_repeats_;
};

class PowerTrials : public SitePast {
 public:
  PowerTrials(const Trials& trials, Policy policy) : trials_(&trials), policy_(std::move(policy)) {}

  const Site& site() const override { return trials_->site(); }
  SiteTrial trial(const Choice& power, Fidelity fidelity) const override;

 private:
  const Trials* trials_;
  Policy policy_;
};

}  // namespace edgewise
