#include "training/training.h"

#include <fmt/format.h>

#include <algorithm>

#include "learning/optimiser.h"
#include "planner/replay/trials.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

constexpr int rounds_a_checkpoint = 4;

std::string progress_line(const TrainingSpec& spec, const AgentTraining& training) {
  std::string line = fmt::format("  {} seed {}: step {} of {}", name_of(spec.algorithm), spec.seed,
                                 training.steps(), spec.steps);
  if (!training.curve().empty()) {
    if (const auto reward = training.curve().back().reward.value()) {
      line += fmt::format(", reward {:.3f}", *reward);
    }
  }
  return line;
}

// Gives the cause if the run diverges.
std::string finish_run(const TrainingSpec& spec, AgentTraining& training,
                       const TrainingOptions& options, Checkpoints& checkpoints) {
  if (training.round() == 0) {
    checkpoints.save(spec, training);
  }
  int saved_step = training.steps();
  try {
    while (!training.is_done()) {
      training.run_round();
      if (training.round() % rounds_a_checkpoint == 0) {
        checkpoints.save(spec, training);
        saved_step = training.steps();
        options.progress(progress_line(spec, training));
      }
    }
  } catch (const learning::Diverged& cause) {
    return fmt::format("{}; lower --learning-rate. Its last good checkpoint, of step {}, is {}",
                       cause.what(), saved_step, checkpoints.place_of(spec));
  }
  return "";
}

std::vector<TrainingRow> train_rows(const TenantPast& past, const TrainingOptions& options,
                                    Checkpoints& checkpoints) {
  // Every checkpoint is checked before any is replaced.
  std::vector<std::unique_ptr<AgentTraining>> trainings;
  for (const TrainingSpec& spec : options.runs) {
    trainings.push_back(std::make_unique<AgentTraining>(past, spec));
    checkpoints.load(spec, *trainings.back());
    if (trainings.back()->round() > 0) {
      options.progress(progress_line(spec, *trainings.back()) + ", from its checkpoint");
    }
  }
  std::vector<TrainingRow> rows(trainings.size());
  std::vector<std::string> failures(trainings.size());
  for_each_in_parallel(rows.size(), [&](std::size_t at) {
    const std::unique_ptr<AgentTraining> training = std::move(trainings[at]);
    failures[at] = finish_run(options.runs[at], *training, options, checkpoints);
    if (failures[at].empty()) {
      rows[at] = {
          .spec = options.runs[at], .curve = training->curve(), .choice = training->result()};
    }
  });
  std::erase(failures, "");
  if (!failures.empty()) {
    throw learning::Diverged(fmt::format("{}", fmt::join(failures, "\n")));
  }
  return rows;
}

void score_on_the_past(const TenantPast& past, TrainingRow& row) {
  if (row.spec->reward == Reward::cost) {
    row.fitted = past.trial(row.choice, Fidelity::exact);
  } else {
    row.fitted_reward = score_steering(past, past.history(), fitted_window(past.history()),
                                       row.choice, Reward::paper)
                            .mean_reward;
  }
}

// Lower is better: the highest reward or, under `cost`, the fewest pod-hours within the budget.
std::pair<double, double> fitted_rank(const TrainingRow& row) {
  if (row.fitted) {
    return {std::max(row.fitted->spent, row.spec->goal.budget), row.fitted->pod_hours};
  }
  return {-row.fitted_reward.value_or(0), 0};
}

TenantDiagnosis diagnose(const Scenario& scenario, const History& past, const TrainingStudy& study,
                         const TenantPast& trained, std::size_t tenant) {
  TenantDiagnosis diagnosis{.autocorrelation =
                                autocorrelation_at_delay(scenario.site, past, tenant)};
  if (tenant == study.tenant) {
    diagnosis.errors = control_errors(scenario, tenant, trained.steady_load(),
                                      study.rows[study.best].held_out.replicas);
    return diagnosis;
  }
  const TenantTrials other(scenario.site, past, tenant, study.seed);
  const SteeredScore today =
      score_steering(other, history_of_tenant(scenario.history, tenant), scenario.held_out,
                     study.policy.scale[tenant], study.reward);
  diagnosis.errors = control_errors(scenario, tenant, other.steady_load(), today.replicas);
  return diagnosis;
}

}  // namespace

TrainingStudy train_agents(const Scenario& scenario, const TrainingOptions& options,
                           Checkpoints& checkpoints) {
  const History past = past_of(scenario.history, scenario.held_out);
  const TenantTrials alone(scenario.site, past, options.tenant, options.seed);
  options.progress(fmt::format("Training on {}", alone.tenant().name));
  TrainingStudy study{.tenant = options.tenant,
                      .reward = options.runs.front().reward,
                      .seed = options.seed,
                      .fitted = fitted_window(past),
                      .rows = train_rows(alone, options, checkpoints),
                      .policy = current_policy(scenario.site)};

  options.progress("Tuning an HPA to compare with");
  const ScalingMethod& tuned = method_named(scaling_methods(), "tuned-hpa");
  study.rows.push_back({.choice = current_hpa_choice(alone.tenant())});
  study.rows.push_back({.choice = {std::string(tuned.name), tuned.fit(alone, {})}});

  options.progress("Replaying the held-out window");
  const History history = history_of_tenant(scenario.history, options.tenant);
  for_each_in_parallel(study.rows.size(), [&](std::size_t at) {
    TrainingRow& row = study.rows[at];
    if (row.spec) {
      score_on_the_past(alone, row);
    }
    row.held_out = score_steering(alone, history, scenario.held_out, row.choice, study.reward);
  });
  const std::span agents = std::span(study.rows).first(options.runs.size());
  study.best = std::ranges::min_element(agents, {}, fitted_rank) - agents.begin();
  study.policy.scale[options.tenant] = study.rows[study.best].choice;

  study.diagnoses.resize(scenario.site.tenants.size());
  for_each_in_parallel(study.diagnoses.size(), [&](std::size_t tenant) {
    study.diagnoses[tenant] = diagnose(scenario, past, study, alone, tenant);
  });
  return study;
}

}  // namespace edgewise
