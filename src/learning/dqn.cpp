// Deep Q-learning (Mnih et al., 2015), as Stable-Baselines3 runs it: Huber's loss, a hard copy to
// the target network, and no double estimate.
#include <algorithm>
#include <cmath>

#include "learning/learner.h"
#include "learning/optimiser.h"

namespace edgewise::learning {
namespace {

class Dqn : public Learner {
 public:
  explicit Dqn(const LearnerSetup& setup)
      : setup_(setup),
        online_(policy_shape(Algorithm::dqn, setup.spaces, setup.settings.hidden_units)),
        target_(online_),
        optimiser_({.rule = Optimiser::Rule::adam,
                    .learning_rate = setup.settings.learning_rate,
                    .epsilon = 1e-8,
                    .max_grad_norm = setup.settings.max_grad_norm},
                   {&online_}),
        replay_(setup.spaces, setup.settings.buffer_size),
        drawn_(setup.settings.batch_size),
        states_(setup.spaces.inputs),
        next_states_(setup.spaces.inputs),
        slopes_(setup.spaces.actions) {
    online_.make_uniform(setup_.streams.weights);
    copy_to_target();
    for (Batch* batch : {&states_, &next_states_, &slopes_}) {
      batch->resize(setup.settings.batch_size);
    }
  }

  int explore(State state) override {
    Random& random = setup_.streams.actions;
    const bool at_random = steps_ < setup_.settings.learning_starts || random.uniform() < epsilon();
    return at_random ? random.below(setup_.spaces.actions) : online_.best_action(state);
  }

  void learn(const Transition& transition) override {
    const Hyperparameters& settings = setup_.settings;
    replay_.add(transition);
    ++steps_;
    if (steps_ % settings.target_update_interval == 0) {
      copy_to_target();
    }
    if (steps_ % settings.train_freq == 0 && steps_ > settings.learning_starts) {
      for (int step = 0; step < settings.gradient_steps; ++step) {
        draw_batch();
        descend_on_batch();
      }
    }
  }

  void archive(Archive& archive) override {
    archive(steps_, setup_.streams);
    online_.archive(archive);
    target_.archive(archive);
    optimiser_.archive(archive);
    replay_.archive(archive);
  }

  Network& policy() override { return online_; }
  Network& critic() override { return target_; }

 private:
  double epsilon() const {
    const double falling_steps =
        setup_.settings.exploration_fraction * static_cast<double>(setup_.steps);
    return std::lerp(1.0, setup_.settings.exploration_final_eps,
                     std::min(1.0, static_cast<double>(steps_) / falling_steps));
  }

  void copy_to_target() { std::ranges::copy(online_.parameters(), target_.parameters().begin()); }

  void draw_batch() {
    for (int row = 0; row < states_.rows(); ++row) {
      drawn_[row] = replay_[setup_.streams.batches.below(replay_.size())];
      std::ranges::copy(drawn_[row].state, states_[row].begin());
      std::ranges::copy(drawn_[row].next, next_states_[row].begin());
    }
  }

  // The mean of Huber's loss of Q(s, a) against r + gamma * max Q_target(s', .).
  void descend_on_batch() {
    const Batch& next_values = target_.forward(next_states_);
    const Batch& values = online_.forward(states_);
    const int rows = states_.rows();
    std::ranges::fill(slopes_.all(), 0);
    double loss = 0;
    for (int row = 0; row < rows; ++row) {
      const Transition& step = drawn_[row];
      const double future =
          step.ending == Ending::terminated ? 0 : std::ranges::max(next_values[row]);
      const double error =
          values[row][step.action] - (step.reward + setup_.settings.gamma * future);
      const double slope = std::clamp(error, -1.0, 1.0);
      loss += slope * (error - slope / 2);
      slopes_[row][step.action] = static_cast<float>(slope / rows);
    }
    online_.backward(states_, slopes_);
    optimiser_.step();
    losses().total.add(loss / rows);
  }

  LearnerSetup setup_;
  Network online_;
  Network target_;
  Optimiser optimiser_;
  ReplayBuffer replay_;
  std::int64_t steps_ = 0;

  std::vector<Transition> drawn_;
  Batch states_;
  Batch next_states_;
  Batch slopes_;
};

}  // namespace

std::unique_ptr<Learner> make_dqn(const LearnerSetup& setup) {
  return std::make_unique<Dqn>(setup);
}

}  // namespace edgewise::learning
