#pragma once

#include <stdexcept>

#include "learning/learner.h"
#include "policy/agents/agent.h"
#include "policy/agents/steering.h"
#include "support/sites.h"

namespace edgewise {

// An hour and a half of demand, with a mean of 4 requests a second. It runs no trials.
class DemandOnly : public TenantPast {
 public:
  static const DemandOnly& shared() {
    static const DemandOnly past;
    return past;
  }

  const Site& site() const override { return site_; }
  const History& history() const override { return history_; }
  std::uint64_t seed() const override { return 1; }
  const SteadyLoad& steady_load() const override { return steady_; }
  TenantTrial trial(const Choice& /*scale*/, Fidelity /*fidelity*/) const override {
    throw std::logic_error("no trial is expected");
  }

 private:
  Site site_ = test_site(4);
  History history_ = history_of_rates({1, 12, 1, 2, 7, 1}, 900);
  SteadyLoad steady_{site_, site_.tenants.front(), 1};
};

inline constexpr int restless_units = 8;

// Untrained, with weights so large that its action changes with the state.
inline learning::Network restless_network(learning::Algorithm algorithm,
                                          const learning::Spaces& spaces) {
  learning::Network network(policy_shape(algorithm, spaces, restless_units));
  learning::Random random(3);
  network.make_orthogonal(1, random);
  for (float& weight : network.parameters()) {
    weight *= 5;
  }
  return network;
}

inline Choice restless_agent(learning::Algorithm algorithm, Reward reward) {
  const AgentDesign design = design_agent(DemandOnly::shared(), reward);
  const Steering steering(DemandOnly::shared().tenant(), design);
  return agent_choice(algorithm, design, restless_units,
                      restless_network(algorithm, steering.spaces()).weights());
}

}  // namespace edgewise
