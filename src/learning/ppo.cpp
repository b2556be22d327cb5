// Proximal policy optimisation (Schulman et al., 2017), as Stable-Baselines3 runs it: Adam on
// shuffled minibatches, with no value clipping and no early stop.
#include <algorithm>
#include <cmath>

#include "learning/actor_critic.h"

namespace edgewise::learning {
namespace {

// Fisher and Yates, written out because std::shuffle's order differs between libraries.
void shuffle_samples(std::span<Sample> samples, Random& random) {
  for (int last = static_cast<int>(samples.size()) - 1; last > 0; --last) {
    std::swap(samples[last], samples[random.below(last + 1)]);
  }
}

// Within each minibatch, not over the rollout.
void normalise_advantages(std::span<Sample> batch) {
  if (batch.size() < 2) {
    return;
  }
  const auto count = static_cast<double>(batch.size());
  double mean = 0;
  for (const Sample& sample : batch) {
    mean += sample.advantage;
  }
  mean /= count;
  double squares = 0;
  for (const Sample& sample : batch) {
    squares += (sample.advantage - mean) * (sample.advantage - mean);
  }
  const double deviation = std::sqrt(squares / (count - 1)) + 1e-8;
  for (Sample& sample : batch) {
    sample.advantage = static_cast<float>((sample.advantage - mean) / deviation);
  }
}

class Ppo : public ActorCritic {
 public:
  explicit Ppo(const LearnerSetup& setup)
      : ActorCritic(Algorithm::ppo, Optimiser::Rule::adam, setup) {}

 private:
  void update(std::span<Sample> rollout) override {
    note_log_probabilities(rollout);
    for (int epoch = 0; epoch < settings().n_epochs; ++epoch) {
      shuffled_.assign(rollout.begin(), rollout.end());
      shuffle_samples(shuffled_, batch_stream());
      for (std::span<Sample> rest = shuffled_; !rest.empty();) {
        const std::span batch =
            rest.first(std::min<std::size_t>(settings().batch_size, rest.size()));
        normalise_advantages(batch);
        descend_on(batch);
        rest = rest.subspan(batch.size());
      }
    }
  }

  // -min(r A, clip(r) A), where r = p(a | s) / p_old(a | s). It is flat where the clip binds.
  PolicyLoss policy_loss(const Sample& sample, float log_probability) const override {
    const auto range = static_cast<float>(settings().clip_range);
    const float ratio = std::exp(log_probability - sample.old_log_probability);
    const float free = ratio * sample.advantage;
    const float clipped = std::clamp(ratio, 1 - range, 1 + range) * sample.advantage;
    return clipped < free ? PolicyLoss{.value = -clipped}
                          : PolicyLoss{.value = -free, .slope = -free};
  }

  std::vector<Sample> shuffled_;
};

}  // namespace

std::unique_ptr<Learner> make_ppo(const LearnerSetup& setup) {
  return std::make_unique<Ppo>(setup);
}

}  // namespace edgewise::learning
