// Steps for each CPU-second, on the environment and in the cases of sb3_speed.py.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "learning/learner.h"

namespace edgewise::learning {
namespace {

// Random observations, reward 1 for action 4, cut after 1,440 steps.
class Trivial : public Environment {
 public:
  Trivial() {
    Random random(0);
    std::ranges::generate(table_, [&] { return static_cast<float>(2 * random.uniform() - 1); });
  }

  Spaces spaces() const override { return {.inputs = inputs, .actions = 9}; }
  void reset() override { step_ = 0; }
  Outcome step(int action) override {
    return {action == 4 ? 1.0F : 0.0F, ++step_ == length ? Ending::truncated : Ending::none};
  }
  State state() const override { return State(table_).subspan(step_ * inputs, inputs); }

 private:
  static constexpr std::size_t inputs = 11;
  static constexpr std::size_t length = 1440;

  std::vector<float> table_ = std::vector<float>((length + 1) * inputs);
  std::size_t step_ = 0;
};

// As for SB3, each run starts from a new learner, whose construction is not timed.
void train(benchmark::State& timer, Algorithm algorithm, int steps,
           const Hyperparameters& settings) {
  std::uint64_t seed = 0;
  while (timer.KeepRunningBatch(steps)) {
    timer.PauseTiming();
    Trivial environment;
    const auto learner =
        make_learner(algorithm, {environment.spaces(), settings, steps, Streams::of(seed++)});
    timer.ResumeTiming();
    for (int step = 0; step < steps; ++step) {
      learner->step(environment);
    }
  }
  timer.SetItemsProcessed(timer.iterations());
}

Hyperparameters as_in_paper(Algorithm algorithm, int batch_size, int n_steps) {
  Hyperparameters settings = default_hyperparameters(algorithm);
  settings.learning_rate = 1e-4;
  settings.gamma = 0.8;
  settings.ent_coef = 0.01;
  settings.batch_size = batch_size;
  settings.n_steps = n_steps;
  return settings;
}

Hyperparameters papers_dqn(int train_freq, int target_update_interval, int batch_size) {
  Hyperparameters settings = as_in_paper(Algorithm::dqn, batch_size, 1);
  settings.train_freq = train_freq;
  settings.target_update_interval = target_update_interval;
  return settings;
}

void add_cases() {
  using enum Algorithm;
  const auto add = [](const char* name, Algorithm algorithm, int steps,
                      const Hyperparameters& settings) {
    benchmark::RegisterBenchmark(name, train, algorithm, steps, settings);
  };
  add("ppo paper n_steps=10", ppo, 1000, as_in_paper(ppo, 10, 10));
  add("ppo paper n_steps=2040", ppo, 2040, as_in_paper(ppo, 10, 2040));
  add("ppo default", ppo, 4096, default_hyperparameters(ppo));
  add("a2c paper n_steps=10", a2c, 4000, as_in_paper(a2c, 10, 10));
  add("a2c default", a2c, 4000, default_hyperparameters(a2c));
  add("dqn paper 1", dqn, 4000, papers_dqn(10, 100, 10));
  add("dqn paper 2", dqn, 4000, papers_dqn(4, 100, 32));
  add("dqn paper 3", dqn, 4000, papers_dqn(4, 12, 4));
  add("dqn default", dqn, 4000, default_hyperparameters(dqn));
}

}  // namespace
}  // namespace edgewise::learning

int main(int argc, char** argv) {
  edgewise::learning::add_cases();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
