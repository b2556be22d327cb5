#pragma once

#include "learning/learner.h"
#include "learning/optimiser.h"
#include "learning/rollout_buffer.h"
#include "learning/softmax.h"

namespace edgewise::learning {

// What A2C and PPO share: separate policy and value networks, a rollout, and the loss
//   policy loss - ent_coef * entropy + vf_coef * (value - value_target)^2.
class ActorCritic : public Learner {
 public:
  int explore(State state) override;
  void learn(const Transition& transition) override;
  void archive(Archive& archive) override;

  Network& policy() override { return actor_; }
  Network& critic() override { return critic_; }

 protected:
  struct PolicyLoss {
    float value = 0;
    float slope = 0;  // with respect to the action's log-probability
  };

  ActorCritic(Algorithm algorithm, Optimiser::Rule rule, const LearnerSetup& setup);

  virtual void update(std::span<Sample> rollout) = 0;
  virtual PolicyLoss policy_loss(const Sample& sample, float log_probability) const = 0;

  void descend_on(std::span<const Sample> batch);  // one gradient step on the mean loss
  void note_log_probabilities(std::span<Sample> samples);

  const Hyperparameters& settings() const { return setup_.settings; }
  Random& batch_stream() { return setup_.streams.batches; }

 private:
  void gather_states(std::span<const Sample> samples);

  LearnerSetup setup_;
  Network actor_;
  Network critic_;
  Optimiser optimiser_;
  RolloutBuffer rollout_;

  Softmax softmax_;
  Batch states_;
  Batch logit_slopes_;
  Batch value_slopes_{1};
};

}  // namespace edgewise::learning
