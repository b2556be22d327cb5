#include "learning/learner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "learning/optimiser.h"
#include "model/errors.h"
#include "support/cartpole.h"

namespace edgewise::learning {
namespace {

class Learning : public testing::TestWithParam<Algorithm> {
 protected:
  // What record_sb3.py wrote for this algorithm.
  static nlohmann::json fixture(const std::string& file) {
    return nlohmann::json::parse(std::ifstream(EDGEWISE_SOURCE_DIR "/tests/unit/learning/" + file))
        .at(std::string(name_of(GetParam())));
  }

  static Hyperparameters settings_in(const nlohmann::json& recorded) {
    Hyperparameters settings = default_hyperparameters(GetParam());
    for (const Hyperparameter& entry : hyperparameter_table()) {
      if (const std::string name(entry.name); recorded["settings"].contains(name)) {
        entry.set(settings, recorded["settings"][name]);
      }
    }
    return settings;
  }

  static Hyperparameters quick_settings() {
    return {.hidden_units = 8,
            .learning_rate = 0.003,
            .gamma = 0.9,
            .batch_size = 10,
            .n_steps = 20,
            .n_epochs = 2,
            .buffer_size = 50,
            .learning_starts = 10,
            .train_freq = 2,
            .target_update_interval = 20};
  }
};

INSTANTIATE_TEST_SUITE_P(, Learning,
                         testing::Values(Algorithm::dqn, Algorithm::a2c, Algorithm::ppo),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(Learning, UpdatesAgreeWithStableBaselines3) {
  using Values = std::vector<float>;
  const nlohmann::json recorded = fixture("sb3_updates.json");
  const auto learner = make_learner(GetParam(), {.spaces = {.inputs = 4, .actions = 3},
                                                 .settings = settings_in(recorded),
                                                 .streams = {Random(), Random(), Random(1)}});
  const std::array networks{&learner->policy(), &learner->critic()};
  for (std::size_t at = 0; at < networks.size(); ++at) {
    networks[at]->set_weights(recorded["before"][at].get<Values>());
  }
  for (const nlohmann::json& step : recorded["transitions"]) {
    const Ending cut = step["ending"] == "truncated" ? Ending::truncated : Ending::none;
    learner->learn({step["state"].get<Values>(), step["action"], step["reward"],
                    step["next"].get<Values>(),
                    step["ending"] == "terminated" ? Ending::terminated : cut});
  }

  for (std::size_t at = 0; at < networks.size(); ++at) {
    const Values before = recorded["before"][at];
    const Values expected = recorded["after"][at];
    const Values weights = networks[at]->weights();
    ASSERT_EQ(weights.size(), expected.size());
    float moved = 0;
    float off = 0;
    for (std::size_t weight = 0; weight < weights.size(); ++weight) {
      moved = std::max(moved, std::abs(expected[weight] - before[weight]));
      off = std::max(off, std::abs(expected[weight] - weights[weight]));
    }
    std::printf("network %zu: weights moved by up to %g, and differ by up to %g\n", at, moved, off);
    EXPECT_GT(moved, 0.01);
    EXPECT_LT(off, 1e-5);
  }
}

TEST_P(Learning, BalancesCartPoleAsWellAsStableBaselines3) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "it takes minutes under the sanitizers";
#endif
  const nlohmann::json recorded = fixture("sb3_cartpole.json");
  std::vector<double> scores;
  for (int seed = 1; seed <= 5; ++seed) {
    scores.push_back(cartpole_score(GetParam(), settings_in(recorded), recorded["steps"], seed));
  }
  std::printf("ours %s, SB3's %s\n", nlohmann::json(scores).dump().c_str(),
              recorded["scores"].dump().c_str());
  std::ranges::sort(scores);
  EXPECT_GE(scores[2], std::ranges::min(recorded["scores"].get<std::vector<double>>()));
  EXPECT_GT(scores[2], 100);  // a random policy lasts about 22 steps
}

class OneState : public Environment {
 public:
  explicit OneState(Ending ending, float reward = 1) : ending_(ending), reward_(reward) {}

  Spaces spaces() const override { return {.inputs = 1, .actions = 2}; }
  void reset() override { steps_ = 0; }
  Outcome step(int /*action*/) override {
    return {reward_, ++steps_ == 5 ? ending_ : Ending::none};
  }
  State state() const override { return state_; }

 private:
  Ending ending_;
  float reward_;
  int steps_ = 0;
  std::array<float, 1> state_{1};
};

// If the cut is a true end, the value is under 4; or about 7.5 for DQN, as Huber's loss heeds
// the rare large error less.
TEST_P(Learning, ATimeLimitIsNotTheEndOfTheFuture) {
  const auto value_when = [](Ending ending) {
    constexpr int steps = 6000;
    OneState environment(ending);
    Hyperparameters settings = quick_settings();
    settings.n_steps = 10;
    const auto learner =
        make_learner(GetParam(), {environment.spaces(), settings, steps, Streams::of(1)});
    for (int step = 0; step < steps; ++step) {
      learner->step(environment);
    }
    return std::ranges::max(learner->critic().forward(environment.state()));
  };
  const float value = value_when(Ending::truncated);
  std::printf("value %g\n", value);
  EXPECT_NEAR(value, 10, 0.1);
  EXPECT_LT(value_when(Ending::terminated), 9);
}

TEST_P(Learning, GoesOnFromAnArchiveToTheSameWeights) {
  CartPole pole(1);
  pole.reset();
  const LearnerSetup setup{pole.spaces(), quick_settings(), 150, Streams::of(1)};
  const auto first = make_learner(GetParam(), setup);
  for (int step = 0; step < 73; ++step) {
    first->step(pole);
  }
  Archive saved;
  first->archive(saved);
  const auto second = make_learner(GetParam(), setup);
  Archive loaded(saved.bytes());
  second->archive(loaded);

  CartPole twin = pole;
  for (int step = 73; step < setup.steps; ++step) {
    first->step(pole);
    second->step(twin);
  }
  EXPECT_EQ(second->policy().weights(), first->policy().weights());
  EXPECT_EQ(second->critic().weights(), first->critic().weights());

  Archive cut(std::string_view(saved.bytes()).substr(0, saved.bytes().size() - 1));
  EXPECT_THROW(second->archive(cut), ValueError);
}

TEST_P(Learning, StopsBeforeABadGradientReachesTheWeights) {
  OneState environment(Ending::truncated, NAN);
  const auto learner =
      make_learner(GetParam(), {environment.spaces(), quick_settings(), 100, Streams::of(1)});
  const std::vector<float> before = learner->policy().weights();
  const auto train = [&] {
    for (int step = 0; step < 100; ++step) {
      learner->step(environment);
    }
  };
  EXPECT_THROW(train(), Diverged);
  EXPECT_EQ(learner->policy().weights(), before);
}

}  // namespace
}  // namespace edgewise::learning
