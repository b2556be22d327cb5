// Advantage actor-critic (Mnih et al., 2016), as Stable-Baselines3 runs it: one RMSprop step on
// each rollout, with the advantages as they are.
#include "learning/actor_critic.h"

namespace edgewise::learning {
namespace {

class A2c : public ActorCritic {
 public:
  explicit A2c(const LearnerSetup& setup)
      : ActorCritic(Algorithm::a2c, Optimiser::Rule::rmsprop, setup) {}

 private:
  void update(std::span<Sample> rollout) override { descend_on(rollout); }

  // -A log p(a | s)
  PolicyLoss policy_loss(const Sample& sample, float log_probability) const override {
    return {.value = -sample.advantage * log_probability, .slope = -sample.advantage};
  }
};

}  // namespace

std::unique_ptr<Learner> make_a2c(const LearnerSetup& setup) {
  return std::make_unique<A2c>(setup);
}

}  // namespace edgewise::learning
