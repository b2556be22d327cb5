#include "learning/actor_critic.h"

#include <algorithm>

namespace edgewise::learning {

ActorCritic::ActorCritic(Algorithm algorithm, Optimiser::Rule rule, const LearnerSetup& setup)
    : setup_(setup),
      actor_(policy_shape(algorithm, setup.spaces, setup.settings.hidden_units)),
      critic_({.inputs = setup.spaces.inputs,
               .hidden_units = setup.settings.hidden_units,
               .outputs = 1}),
      optimiser_({.rule = rule,
                  .learning_rate = setup.settings.learning_rate,
                  .epsilon = 1e-5,
                  .max_grad_norm = setup.settings.max_grad_norm},
                 {&actor_, &critic_}),
      rollout_(setup.spaces, setup.settings.n_steps),
      softmax_(setup.spaces.actions),
      states_(setup.spaces.inputs),
      logit_slopes_(setup.spaces.actions) {
  // A small last layer makes the first policy nearly uniform.
  actor_.make_orthogonal(0.01F, setup_.streams.weights);
  critic_.make_orthogonal(1, setup_.streams.weights);
}

int ActorCritic::explore(State state) {
  softmax_.set_logits(actor_.forward(state));
  return softmax_.draw(setup_.streams.actions);
}

void ActorCritic::learn(const Transition& transition) {
  rollout_.add(transition);
  if (rollout_.is_full()) {
    update(rollout_.estimate(critic_, settings().gamma, settings().gae_lambda));
    rollout_.clear();
  }
}

void ActorCritic::archive(Archive& archive) {
  archive(setup_.streams);
  actor_.archive(archive);
  critic_.archive(archive);
  optimiser_.archive(archive);
  rollout_.archive(archive);
}

void ActorCritic::gather_states(std::span<const Sample> samples) {
  states_.resize(static_cast<int>(samples.size()));
  for (int row = 0; row < states_.rows(); ++row) {
    std::ranges::copy(samples[row].state, states_[row].begin());
  }
}

void ActorCritic::note_log_probabilities(std::span<Sample> samples) {
  gather_states(samples);
  const Batch& logits = actor_.forward(states_);
  for (int row = 0; row < logits.rows(); ++row) {
    softmax_.set_logits(logits[row]);
    samples[row].old_log_probability = softmax_.log_probability(samples[row].action);
  }
}

void ActorCritic::descend_on(std::span<const Sample> batch) {
  gather_states(batch);
  const Batch& logits = actor_.forward(states_);
  const Batch& values = critic_.forward(states_);
  logit_slopes_.resize(states_.rows());
  value_slopes_.resize(states_.rows());

  const float share = 1 / static_cast<float>(batch.size());
  const auto ent_coef = static_cast<float>(settings().ent_coef);
  const auto vf_coef = static_cast<float>(settings().vf_coef);
  double policy_part = 0;
  double entropy = 0;
  double squared_error = 0;
  for (int row = 0; row < states_.rows(); ++row) {
    const Sample& sample = batch[row];
    softmax_.set_logits(logits[row]);
    const PolicyLoss loss = policy_loss(sample, softmax_.log_probability(sample.action));
    softmax_.write_slope(sample.action, share * loss.slope, -share * ent_coef, logit_slopes_[row]);
    const float error = values[row][0] - sample.value_target;
    value_slopes_[row][0] = share * vf_coef * 2 * error;

    policy_part += share * loss.value;
    entropy += share * softmax_.entropy();
    squared_error += share * error * error;
  }
  actor_.backward(states_, logit_slopes_);
  critic_.backward(states_, value_slopes_);
  optimiser_.step();

  losses().total.add(policy_part - ent_coef * entropy + vf_coef * squared_error);
  losses().value.add(squared_error);
  losses().entropy.add(entropy);
}

}  // namespace edgewise::learning
