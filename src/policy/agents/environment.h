#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "learning/archive.h"
#include "policy/agents/reward.h"
#include "world/world.h"

namespace edgewise {

// A tenant's past as a place to learn. A step is a minute, and the episodes are the days in turn,
// each time with new requests. The paper's reward counts single losses, so it takes the exact
// world; `cost` takes the fast one, whose misses are expectations and carry no noise.
class AgentEnvironment : public learning::Environment {
 public:
  // Both outlive it. It starts in its first episode.
  AgentEnvironment(const TenantPast& past, const AgentDesign& design, std::uint64_t seed);

  learning::Spaces spaces() const override { return steering_.spaces(); }
  void reset() override;
  learning::Outcome step(int action) override;
  learning::State state() const override { return steering_.state(); }

  // Of the last step.
  const AgentMinute& minute() const { return minute_; }
  int chosen() const { return chosen_; }  // among the design's HPAs

  double multiplier() const { return multiplier_; }
  void set_multiplier(double multiplier) { multiplier_ = multiplier; }

  // The world is not saved: loading plays the episode's actions again.
  void archive(learning::Archive& archive);

 private:
  bool begin_episode();
  bool run_to_next_decision();

  const TenantPast* past_;
  const AgentDesign* design_;
  CostReward cost_;
  std::uint64_t seed_;
  double multiplier_ = CostReward::first_multiplier;
  std::uint64_t episode_ = 0;
  std::vector<int> actions_;

  Window window_;
  std::unique_ptr<World> world_;
  Steering steering_;
  Decision decision_;
  std::int64_t looks_ = 0;
  AgentMinute minute_;
  int chosen_ = 0;
};

}  // namespace edgewise
