#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "planner/evaluate/autocorrelation.h"
#include "policy/agents/training.h"
#include "training/control_errors.h"
#include "training/training_score.h"

namespace edgewise {

// Where runs are kept between rounds. `save` may be called from any thread.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;
  virtual void load(const TrainingSpec& spec, AgentTraining& training) = 0;  // if there is one
  virtual void save(const TrainingSpec& spec, AgentTraining& training) = 0;
  virtual std::string place_of(const TrainingSpec& spec) const = 0;
};

struct TrainingOptions {
  std::size_t tenant = 0;
  std::vector<TrainingSpec> runs;  // all with one reward
  std::uint64_t seed = 1;          // of the requests that every row is scored on
  std::function<void(const std::string&)> progress = [](const std::string& /*line*/) {};
};

// An agent, or an HPA to set beside it.
struct TrainingRow {
  std::optional<TrainingSpec> spec;  // only an agent has this and the next three
  std::vector<CurvePoint> curve;
  std::optional<double> fitted_reward;  // under the paper's reward
  std::optional<TenantTrial> fitted;    // under `cost`
  Choice choice;
  SteeredScore held_out;
};

struct TenantDiagnosis {
  Autocorrelation autocorrelation;
  ControlErrors errors;
};

struct TrainingStudy {
  std::size_t tenant = 0;
  Reward reward = Reward::paper;
  std::uint64_t seed = 1;
  Window fitted;
  std::vector<TrainingRow> rows;           // the runs, then `hpa`, then `tuned-hpa`
  std::size_t best = 0;                    // the agent that did best on the fitted window
  Policy policy;                           // that agent, and today's settings for all else
  std::vector<TenantDiagnosis> diagnoses;  // of each tenant, under that policy

  const TrainingRow& tuned_hpa() const { return rows.back(); }
};

// Trains each run on the tenant's past, alone on the site's servers, and scores it on the held-out
// window. If runs diverge the others are finished and saved, and then it throws.
TrainingStudy train_agents(const Scenario& scenario, const TrainingOptions& options,
                           Checkpoints& checkpoints);

}  // namespace edgewise
