#pragma once

#include <vector>

#include "learning/environment.h"
#include "policy/agents/design.h"

namespace edgewise {

// The metrics between two of an agent's decisions, added up.
struct AgentMinute {
  Seconds length_s = 0;
  double arrivals = 0;
  double late = 0;
  double lost = 0;
  double timed = 0;  // the requests that `latency_sum_s` is over
  Seconds latency_sum_s = 0;
  Seconds pod_s = 0;  // ready or starting
  Seconds sampled_pod_s = 0;
  Seconds cpu_s = 0;

  void add(const TenantObservation& observation);

  double rate() const { return arrivals / length_s; }
  // Nothing if no request came or went; the timeout if all were lost.
  std::optional<Seconds> mean_latency_s(const Tenant& tenant) const;
  double cpu_share(const Tenant& tenant) const;  // of a pod's request, as the HPA sees it
};

// Between an agent and the HPA: turns metrics into a state once a minute, and an action into an
// HPA. Training and the scaler both go through it, so an agent runs on what it learnt on.
class Steering {
 public:
  // Both outlive it. `saved` is null, or what `save` gave. Throws ValueError.
  Steering(const Tenant& tenant, const AgentDesign& design, const Json& saved = {});

  learning::Spaces spaces() const;

  // True if a minute has ended and an action is due. A minute with no metrics is passed over.
  bool watch(const TenantObservation& observation, UnixTime now);
  const AgentMinute& minute() const { return ended_; }
  learning::State state() const { return state_; }

  void act(int action);
  int chosen() const { return chosen_; }  // among the design's HPAs
  const HpaSpec& hpa() const { return design_->hpas[chosen_]; }
  Advice advice();  // the HPA if it has not been given yet, or else a hold

  Json save() const;

 private:
  std::vector<double> paper_state(const TenantObservation& observation, UnixTime now) const;
  std::vector<double> cost_state(const TenantObservation& observation, UnixTime now) const;

  const Tenant* tenant_;
  const AgentDesign* design_;
  int chosen_;
  int given_ = -1;
  int clock_minute_ = -1;  // of the day, at the last look
  Seconds last_sample_end_ = -1;
  AgentMinute running_;
  double smooth_rate_ = 0;
  double recent_peak_ = 0;

  AgentMinute ended_;
  std::vector<float> state_;
};

}  // namespace edgewise
