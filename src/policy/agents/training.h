#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "learning/learner.h"
#include "policy/agents/environment.h"

namespace edgewise {

learning::Hyperparameters agent_hyperparameters(learning::Algorithm algorithm, Reward reward);
int default_training_steps(const History& past, Reward reward);

struct TrainingSpec {
  learning::Algorithm algorithm = learning::Algorithm::ppo;
  Reward reward = Reward::paper;
  learning::Hyperparameters settings;
  int steps = 0;
  std::uint64_t seed = 1;
  ScalingGoal goal;
};

// Means over the steps since the point before, while exploring.
struct CurvePoint {
  std::int64_t step = 0;
  learning::Mean reward;
  learning::Losses losses;
  learning::Mean target_share;
  learning::Mean replicas;
  learning::Mean cpu_share;
  learning::Mean latency_s;
  learning::Mean multiplier;
};

// One agent's training on a tenant's past, a round at a time.
//
// Under the cost reward each round ends with a trial of the greedy policy. The share of the SLO's
// budget that it spends moves the multiplier, and the weights are kept if no others are both
// cheaper and safer. The result is the cheapest of those that the exact world passes.
class AgentTraining {
 public:
  static constexpr int rounds = 40;

  AgentTraining(const TenantPast& past, const TrainingSpec& spec);  // `past` outlives it
  AgentTraining(const AgentTraining&) = delete;
  AgentTraining& operator=(const AgentTraining&) = delete;

  int round() const { return round_; }
  int steps() const { return steps_; }
  bool is_done() const { return round_ == rounds; }
  void run_round();  // throws learning::Diverged, which names the step

  const std::vector<CurvePoint>& curve() const { return curve_; }
  Choice result() const;  // once it is done

  void archive(learning::Archive& archive);

 private:
  struct Snapshot {
    TenantTrial rough;
    std::vector<float> weights;
  };

  void learn_until(int step);
  void judge_round();
  void keep(Snapshot snapshot);
  Choice choice_of(std::span<const float> weights) const;

  const TenantPast* past_;
  TrainingSpec spec_;
  AgentDesign design_;
  AgentEnvironment environment_;
  std::unique_ptr<learning::Learner> learner_;

  int round_ = 0;
  int steps_ = 0;
  std::vector<CurvePoint> curve_;
  std::vector<int> times_chosen_;   // each HPA, in the last round
  double exact_over_rough_ = 1;     // of the budget spent
  std::vector<Snapshot> frontier_;  // from cheap to safe
};

}  // namespace edgewise
