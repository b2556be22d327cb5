#include "policy/agents/training.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "learning/optimiser.h"
#include "policy/agents/agent.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

constexpr int points_a_round = 5;

// Keeps a ratio of two shares of the budget finite.
double floored(double spent) {
  return spent + 0.02;
}

// The paper's Table 1, with the first of its DQN settings.
learning::Hyperparameters papers_hyperparameters(learning::Algorithm algorithm) {
  learning::Hyperparameters settings = default_hyperparameters(algorithm);
  settings.learning_rate = 1e-4;
  settings.gamma = 0.8;
  settings.batch_size = 10;
  settings.n_steps = 10;
  settings.ent_coef = 0.01;
  settings.train_freq = 10;
  settings.target_update_interval = 100;
  return settings;
}

}  // namespace

learning::Hyperparameters agent_hyperparameters(learning::Algorithm algorithm, Reward reward) {
  if (reward == Reward::paper) {
    return papers_hyperparameters(algorithm);
  }
  learning::Hyperparameters settings = default_hyperparameters(algorithm);
  settings.gamma = 0.8;
  settings.learning_rate = 5e-4;
  settings.n_steps = algorithm == learning::Algorithm::ppo ? 2048 : 128;
  settings.gae_lambda = 0.8;
  settings.n_epochs = 4;
  // With no clip to slow it, A2C needs more of a bonus not to settle on its first good action.
  settings.ent_coef = algorithm == learning::Algorithm::a2c ? 0.02 : 0.003;
  settings.buffer_size = 50'000;
  settings.target_update_interval = 1000;
  return settings;
}

int default_training_steps(const History& past, Reward reward) {
  return reward == Reward::paper ? static_cast<int>(past.length_s / minute_s) : 400'000;
}

AgentTraining::AgentTraining(const TenantPast& past, const TrainingSpec& spec)
    : past_(&past),
      spec_(spec),
      design_(design_agent(past, spec.reward)),
      environment_(past, design_, spec.seed),
      learner_(make_learner(spec.algorithm, {.spaces = environment_.spaces(),
                                             .settings = spec.settings,
                                             .steps = spec.steps,
                                             .streams = learning::Streams::of(spec.seed)})),
      times_chosen_(design_.hpas.size()) {}

void AgentTraining::run_round() {
  std::ranges::fill(times_chosen_, 0);
  for (std::int64_t point = 1; point <= points_a_round; ++point) {
    const std::int64_t points = std::int64_t{round_} * points_a_round + point;
    const auto until = static_cast<int>(points * spec_.steps / rounds / points_a_round);
    try {
      learn_until(until);
    } catch (const learning::Diverged& cause) {
      throw learning::Diverged(fmt::format("{} with seed {} stopped at step {}: {}",
                                           name_of(spec_.algorithm), spec_.seed, steps_ + 1,
                                           cause.what()));
    }
  }
  if (spec_.reward == Reward::cost) {
    judge_round();
  }
  ++round_;
}

void AgentTraining::learn_until(int step) {
  if (step == steps_) {
    return;
  }
  const Tenant& tenant = past_->tenant();
  CurvePoint point{.step = step};
  for (; steps_ < step; ++steps_) {
    const float reward = learner_->step(environment_).reward;
    const AgentMinute& minute = environment_.minute();
    const std::optional<Seconds> latency_s = minute.mean_latency_s(tenant);
    if (latency_s) {
      point.latency_s.add(*latency_s);
    }
    if (latency_s || spec_.reward == Reward::cost) {
      point.reward.add(reward);
    }
    ++times_chosen_[environment_.chosen()];
    point.target_share.add(target_share_of(design_.hpas[environment_.chosen()]));
    point.replicas.add(minute.pod_s / minute.length_s);
    point.cpu_share.add(minute.cpu_share(tenant));
  }
  if (spec_.reward == Reward::cost) {
    point.multiplier.add(environment_.multiplier());
  }
  point.losses = learner_->take_losses();
  curve_.push_back(point);
}

void AgentTraining::judge_round() {
  Snapshot latest{.weights = learner_->policy().weights()};
  const Choice choice = choice_of(latest.weights);
  latest.rough = past_->trial(choice, Fidelity::fast);
  // The fast world is biased, and an exact trial, which costs many rounds, shows by how much.
  if (round_ == rounds / 4 || round_ == rounds / 2) {
    const double exact = past_->trial(choice, Fidelity::exact).spent;
    exact_over_rough_ = std::clamp(floored(exact) / floored(latest.rough.spent), 0.2, 5.0);
  }

  // Dual ascent on the multiplier's logarithm, in steps small enough for the policy to follow.
  constexpr double rate = 0.3;
  const double excess =
      std::log(exact_over_rough_ * floored(latest.rough.spent) / floored(spec_.goal.budget));
  const double factor = std::exp(rate * std::clamp(excess, -1.0, 1.0));
  environment_.set_multiplier(std::clamp(environment_.multiplier() * factor, 1e-3, 1e2));
  keep(std::move(latest));
}

void AgentTraining::keep(Snapshot snapshot) {
  const auto beats = [](const Snapshot& one, const Snapshot& other) {
    return one.rough.pod_hours <= other.rough.pod_hours && one.rough.spent <= other.rough.spent;
  };
  if (std::ranges::any_of(frontier_, [&](const Snapshot& kept) { return beats(kept, snapshot); })) {
    return;
  }
  std::erase_if(frontier_, [&](const Snapshot& kept) { return beats(snapshot, kept); });
  const auto dearer = std::ranges::find_if(frontier_, [&](const Snapshot& kept) {
    return kept.rough.pod_hours > snapshot.rough.pod_hours;
  });
  frontier_.insert(dearer, std::move(snapshot));
}

Choice AgentTraining::choice_of(std::span<const float> weights) const {
  return agent_choice(spec_.algorithm, design_, spec_.settings.hidden_units, weights);
}

Choice AgentTraining::result() const {
  if (spec_.reward == Reward::paper) {
    // The agent's actions change the target, and "no change" is often the best at the target where
    // it settled. So it starts from that target, as an agent that had learnt on the live cluster
    // would.
    AgentDesign settled = design_;
    settled.first_hpa =
        static_cast<int>(std::ranges::max_element(times_chosen_) - times_chosen_.begin());
    return agent_choice(spec_.algorithm, settled, spec_.settings.hidden_units,
                        learner_->policy().weights());
  }
  const double budget = spec_.goal.budget;
  const auto guess = std::ranges::find_if(frontier_, [&](const Snapshot& kept) {
    return exact_over_rough_ * kept.rough.spent <= budget;
  });
  const int count = static_cast<int>(frontier_.size());
  const int found = first_passing(count, static_cast<int>(guess - frontier_.begin()), [&](int at) {
    return past_->trial(choice_of(frontier_[at].weights), Fidelity::exact).spent <= budget;
  });
  return choice_of(frontier_[std::min(found, count - 1)].weights);
}

void AgentTraining::archive(learning::Archive& archive) {
  std::size_t kept = frontier_.size();
  archive(round_, steps_, times_chosen_, exact_over_rough_, kept);
  learning::Archive::require(round_ >= 0 && round_ <= rounds && kept <= rounds &&
                             steps_ == std::int64_t{round_} * spec_.steps / rounds);
  frontier_.resize(kept, {.weights = learner_->policy().weights()});
  for (Snapshot& snapshot : frontier_) {
    archive(snapshot.rough, snapshot.weights);
  }
  archive.growing(curve_);
  learner_->archive(archive);
  environment_.archive(archive);
}

}  // namespace edgewise
