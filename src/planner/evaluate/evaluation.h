#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/evaluate/failure_drill.h"
#include "planner/evaluate/gap.h"
#include "planner/evaluate/growth.h"
#include "planner/evaluate/model_check.h"
#include "planner/evaluate/site_change.h"
#include "planner/replay/score.h"
#include "planner/search/search.h"

namespace edgewise {

// One policy on the held-out window.
struct Result {
  std::string key;  // current, tuned_hpa, tuned_hpa_power or recommended
  Policy policy;
  std::vector<Score> runs;  // for each seed; the rest is of the first
  Recording recording;
  std::vector<std::string> causes;                   // for each tenant; empty if its SLO held
  std::shared_ptr<CheckpointedReplay> checkpointed;  // if it was asked for; it needs the scenario

  const Score& score() const { return runs.front(); }
};

struct SizeResult {
  std::vector<Server> servers;  // none if no number of them would do
  std::optional<Score> held_out;
};

// All that `plan` or `replay` found.
struct Evaluation {
  std::vector<Result> results;  // the last one is the verdict
  double lower_bound_kwh = 0;
  Gap gap;  // of the verdict
  ModelCheck model_check;
  std::optional<Window> fitted;  // the rest comes from `plan` only
  std::vector<Candidate> candidates;
  std::optional<Score> power_alone;  // the rival without its lower CPU requests, if it has any
  std::optional<SizeResult> size;
  std::optional<Growth> growth;              // these two if every SLO held
  std::vector<FailureCost> failures;         // the worst first
  std::optional<std::string> why_no_saving;  // if today's settings hold, and do as well
  std::optional<PlannedChanges> remedies;    // if an SLO was missed
  std::optional<PlannedChanges> advice;      // if it was asked for

  const Result& verdict() const { return results.back(); }
};

struct Repeats {
  std::uint64_t first_seed = 1;
  int runs = 1;
  bool keeps_checkpoints = false;  // of the first run; among several policies, of the last one's
};

Result replay_held_out(const Scenario& scenario, const Policy& policy, const Repeats& repeats);

// Replays the held-out window under each of the named policies.
Evaluation evaluate(const Scenario& scenario,
                    const std::vector<std::pair<std::string, Policy>>& policies,
                    const Repeats& repeats);

// Chooses a policy from the past alone, and then evaluates it beside its rivals.
Evaluation plan(const Scenario& scenario, const SearchOptions& options, int runs, bool with_size);

}  // namespace edgewise
