// Each loss is written again here, plainly and in double precision, and differenced.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "learning/learner.h"

namespace edgewise::learning {
namespace {

using Doubles = std::vector<double>;

constexpr Spaces small{.inputs = 3, .actions = 4};
constexpr int hidden = 6;
constexpr int rollout = 9;

Doubles widened(std::span<const float> values) {
  return {values.begin(), values.end()};
}

Doubles plain_forward(const Shape& shape, const Doubles& weights, State state) {
  Doubles below = widened(state);
  std::size_t at = 0;
  int layer = 0;
  for (const int units : {shape.hidden_units, shape.hidden_units, shape.outputs}) {
    Doubles sums(units);
    for (double& sum : sums) {
      for (const double input : below) {
        sum += weights[at++] * input;
      }
    }
    const bool is_hidden = ++layer < 3;
    for (double& sum : sums) {
      sum += weights[at++];
      if (is_hidden) {
        sum = shape.activation == Activation::tanh ? std::tanh(sum) : std::max(sum, 0.0);
      }
    }
    below = sums;
  }
  return below;
}

void expect_gradient_of(const std::function<double(const Doubles&)>& loss, Doubles weights,
                        const Network& network) {
  constexpr double nudge = 1e-6;
  // A network with the gradient for its parameters gives it in the order of the weights.
  Network holder = network;
  std::ranges::copy(network.gradient(), holder.parameters().begin());
  const std::vector<float> gradient = holder.weights();
  ASSERT_EQ(gradient.size(), weights.size());
  double largest = 0;
  for (std::size_t at = 0; at < weights.size(); ++at) {
    const double weight = weights[at];
    weights[at] = weight + nudge;
    const double above = loss(weights);
    weights[at] = weight - nudge;
    const double slope = (above - loss(weights)) / (2 * nudge);
    weights[at] = weight;
    EXPECT_NEAR(gradient[at], slope, 2e-6 + 1e-5 * std::abs(slope)) << "weight " << at;
    largest = std::max(largest, std::abs(slope));
  }
  EXPECT_GT(largest, 0.01);
}

class Gradient : public testing::Test {
 protected:
  Gradient() {
    Random random(5);
    std::ranges::generate(states_, [&] { return static_cast<float>(4 * random.uniform() - 2); });
    for (int at = 0; at < rollout; ++at) {
      steps.push_back(
          {.state = State(states_).subspan(at * std::size_t{small.inputs}, small.inputs),
           .action = at % small.actions,
           .reward = static_cast<float>(4 * random.uniform() - 2),
           .next = State(states_).last(small.inputs),
           .ending = at % 2 == 0 ? Ending::truncated : Ending::terminated});
    }
  }

  std::unique_ptr<Learner> fresh(Algorithm algorithm) const {
    auto learner = make_learner(algorithm, {small, settings, rollout, Streams::of(1)});
    Random random(2);
    learner->policy().make_uniform(random);
    learner->critic().make_uniform(random);
    return learner;
  }

  std::unique_ptr<Learner> trained(Algorithm algorithm) const {
    auto learner = fresh(algorithm);
    for (const Transition& step : steps) {
      learner->learn(step);
    }
    return learner;
  }

  // Every step ends an episode, so its target is one reward and one value.
  double target_of(const Transition& step, const Shape& shape, const Doubles& weights) const {
    const double future = std::ranges::max(plain_forward(shape, weights, step.next));
    return step.reward + (step.ending == Ending::terminated ? 0 : settings.gamma * future);
  }

  Doubles advantages_under(const Doubles& critic) const {
    Doubles advantages(rollout);
    std::ranges::transform(steps, advantages.begin(), [&](const Transition& step) {
      return target_of(step, critic_shape, critic) -
             plain_forward(critic_shape, critic, step.state)[0];
    });
    return advantages;
  }

  Doubles probabilities(const Doubles& actor, int at) const {
    Doubles shares = plain_forward(actor_shape, actor, steps[at].state);
    double total = 0;
    for (double& share : shares) {
      total += share = std::exp(share);
    }
    std::ranges::transform(shares, shares.begin(), [&](double share) { return share / total; });
    return shares;
  }

  // The mean of loss(step, the probability of its action), less the entropy bonus.
  double actor_loss(const Doubles& actor, const std::function<double(int, double)>& loss) const {
    double sum = 0;
    for (int at = 0; at < rollout; ++at) {
      const Doubles shares = probabilities(actor, at);
      sum += loss(at, shares[steps[at].action]);
      for (const double share : shares) {
        sum += settings.ent_coef * share * std::log(share);
      }
    }
    return sum / rollout;
  }

  Hyperparameters settings{.hidden_units = hidden,
                           .learning_rate = 0.1,
                           .gamma = 0.8,
                           .batch_size = rollout,
                           .n_steps = rollout,
                           .ent_coef = 0.3,
                           .n_epochs = 1,
                           .learning_starts = 0,
                           .train_freq = rollout};
  Shape actor_shape{small.inputs, hidden, small.actions};
  Shape critic_shape{small.inputs, hidden, 1};
  std::vector<Transition> steps;

 private:
  std::vector<float> states_ = std::vector<float>(std::size_t{rollout + 1} * small.inputs);
};

TEST_F(Gradient, OfDqnsHuberLoss) {
  const Shape shape = policy_shape(Algorithm::dqn, small, hidden);
  const auto before = fresh(Algorithm::dqn);
  const Doubles target = widened(before->critic().weights());
  int linear = 0;
  const auto loss = [&](const Doubles& online) {
    Random draws = Streams::of(1).batches;
    double sum = 0;
    linear = 0;
    for (int row = 0; row < rollout; ++row) {
      const Transition& step = steps[draws.below(rollout)];
      const double error = std::abs(plain_forward(shape, online, step.state)[step.action] -
                                    target_of(step, shape, target));
      sum += error < 1 ? error * error / 2 : error - 0.5;
      linear += error < 1 ? 0 : 1;
    }
    return sum / rollout;
  };
  expect_gradient_of(loss, widened(before->policy().weights()), trained(Algorithm::dqn)->policy());
  EXPECT_TRUE(linear > 0 && linear < rollout);
}

TEST_F(Gradient, OfA2csPolicyEntropyAndValueLosses) {
  const auto before = fresh(Algorithm::a2c);
  const auto after = trained(Algorithm::a2c);
  const Doubles critic = widened(before->critic().weights());
  const Doubles advantages = advantages_under(critic);
  const auto step_loss = [&](int at, double share) { return -advantages[at] * std::log(share); };
  expect_gradient_of([&](const Doubles& actor) { return actor_loss(actor, step_loss); },
                     widened(before->policy().weights()), after->policy());

  const auto value_loss = [&](const Doubles& weights) {
    double sum = 0;
    for (const Transition& step : steps) {
      sum += std::pow(plain_forward(critic_shape, weights, step.state)[0] -
                          target_of(step, critic_shape, critic),
                      2);
    }
    return settings.vf_coef * sum / rollout;
  };
  expect_gradient_of(value_loss, critic, after->critic());
}

// The clip binds only once the policy has moved, so this is the gradient of the second epoch.
TEST_F(Gradient, OfPposClippedLoss) {
  const auto before = fresh(Algorithm::ppo);
  const Doubles old_actor = widened(before->policy().weights());
  const Doubles moved_actor = widened(trained(Algorithm::ppo)->policy().weights());
  const Doubles advantages = advantages_under(widened(before->critic().weights()));
  double mean = 0;
  double squares = 0;
  for (const double advantage : advantages) {
    mean += advantage / rollout;
    squares += advantage * advantage;
  }
  const double deviation = std::sqrt((squares - rollout * mean * mean) / (rollout - 1));

  std::vector<bool> is_clipped(rollout);
  const auto step_loss = [&](int at, double share) {
    const double advantage = (advantages[at] - mean) / deviation;
    const double ratio = share / probabilities(old_actor, at)[steps[at].action];
    const double gain = std::min(ratio * advantage, std::clamp(ratio, 0.8, 1.2) * advantage);
    is_clipped[at] = gain != ratio * advantage;
    return -gain;
  };
  settings.n_epochs = 2;
  expect_gradient_of([&](const Doubles& actor) { return actor_loss(actor, step_loss); },
                     moved_actor, trained(Algorithm::ppo)->policy());
  const auto clipped = std::count(is_clipped.begin(), is_clipped.end(), true);
  EXPECT_TRUE(clipped > 0 && clipped < rollout) << clipped;
}

}  // namespace
}  // namespace edgewise::learning
