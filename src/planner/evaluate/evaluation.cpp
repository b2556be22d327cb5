#include "planner/evaluate/evaluation.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "planner/evaluate/diagnosis.h"
#include "planner/evaluate/lower_bound.h"
#include "planner/replay/checkpointed_replay.h"
#include "planner/replay/replay.h"
#include "planner/search/sizing.h"

namespace edgewise {

Result replay_held_out(const Scenario& scenario, const Policy& policy, const Repeats& repeats) {
  const Site site = with_cpu_requests(scenario.site, policy);
  const Window& window = scenario.held_out;
  std::vector<Score> runs(repeats.runs);
  std::optional<Recording> first;
  std::shared_ptr<CheckpointedReplay> checkpointed;
  const auto record = [&](int run) {
    const WorldOptions options{.seed = repeats.first_seed + run, .keeps_events = run == 0};
    if (run > 0 || !repeats.keeps_checkpoints) {
      return replay(site, scenario.history, window, policy, options);
    }
    checkpointed =
        std::make_shared<CheckpointedReplay>(site, scenario.history, window, policy, options);
    return checkpointed->recording();
  };
  tbb::parallel_for(0, repeats.runs, [&](int run) {
    Recording recording = record(run);
    runs[run] = score_of(site, recording, window);
    if (run == 0) {
      first = std::move(recording);
    }
  });
  Result result{.policy = policy,
                .runs = std::move(runs),
                .recording = std::move(*first),
                .checkpointed = std::move(checkpointed)};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    result.causes.push_back(result.score().tenants[tenant].slo_met
                                ? ""
                                : cause_of_miss(site, policy, tenant, result.recording, window));
  }
  return result;
}

namespace {

SizeResult evaluate_size(const std::optional<SiteSize>& size, std::uint64_t seed) {
  if (!size) {
    return {};
  }
  return {size->scenario.site.servers,
          replay_held_out(size->scenario, size->policy, {seed}).score()};
}

std::optional<Score> score_of_power_alone(const Scenario& scenario, const SearchResult& found,
                                          std::uint64_t seed) {
  const Policy& tuned = found.candidates[found.tuned_hpa].policy;
  const auto alone = std::ranges::find_if(found.candidates, [&](const Candidate& candidate) {
    const Policy& policy = candidate.policy;
    return policy.scale == tuned.scale && policy.cpu_requests == tuned.cpu_requests &&
           policy.power.method == rival_power;
  });
  if (alone == found.candidates.end() ||
      found.candidates[found.rival].policy.cpu_requests == tuned.cpu_requests) {
    return std::nullopt;
  }
  return replay_held_out(scenario, alone->policy, {seed}).score();
}

void find_headroom(const Scenario& scenario, std::span<const SteadyLoad> steady, std::uint64_t seed,
                   Evaluation& evaluation) {
  const Result& verdict = evaluation.verdict();
  tbb::parallel_invoke(
      [&] { evaluation.growth = growth_survived(scenario, verdict.policy, steady, seed); },
      [&] { evaluation.failures = drill_failures(scenario, *verdict.checkpointed); });
}

}  // namespace

Evaluation evaluate(const Scenario& scenario,
                    const std::vector<std::pair<std::string, Policy>>& policies,
                    const Repeats& repeats) {
  // The recommendation is usually one of the others, and is then replayed once.
  const auto first_alike = [&](std::size_t at) -> std::size_t {
    return std::ranges::find(policies, policies[at].second,
                             &std::pair<std::string, Policy>::second) -
           policies.begin();
  };
  std::vector<std::optional<Result>> replayed(policies.size());
  tbb::parallel_for(std::size_t{0}, policies.size(), [&](std::size_t at) {
    if (first_alike(at) == at) {
      Repeats own = repeats;
      own.keeps_checkpoints &= at == first_alike(policies.size() - 1);
      replayed[at] = replay_held_out(scenario, policies[at].second, own);
    }
  });

  const EnergyBound bound = energy_bound(scenario.site, scenario.history, scenario.held_out);
  Evaluation evaluation{.lower_bound_kwh = bound.kwh()};
  for (std::size_t at = 0; at < policies.size(); ++at) {
    evaluation.results.push_back(*replayed[first_alike(at)]);
    evaluation.results.back().key = policies[at].first;
  }
  const Result& verdict = evaluation.verdict();
  evaluation.gap = gap_to_bound(scenario, verdict.policy, verdict.recording, bound);
  return evaluation;
}

Evaluation plan(const Scenario& scenario, const SearchOptions& options, int runs, bool with_size) {
  const History past = past_of(scenario.history, scenario.held_out);
  SearchResult found = search_policies(scenario.site, past, options);
  std::optional<SizeResult> size;
  if (with_size) {
    size = evaluate_size(find_size(scenario, found, options), options.seed);
  }

  options.share_done(0.45);
  options.progress("Replaying the held-out window");
  const Policy& recommended = found.candidates[found.recommended].policy;
  Evaluation evaluation;
  std::optional<Score> power_alone;
  tbb::parallel_invoke([&] { power_alone = score_of_power_alone(scenario, found, options.seed); },
                       [&] {
                         evaluation = evaluate(
                             scenario,
                             {{"current", current_policy(scenario.site)},
                              {"tuned_hpa", found.candidates[found.tuned_hpa].policy},
                              {"tuned_hpa_power", found.candidates[found.rival].policy},
                              {"recommended", recommended}},
                             {.first_seed = options.seed, .runs = runs, .keeps_checkpoints = true});
                       });
  evaluation.fitted = fitted_window(past);
  evaluation.candidates = std::move(found.candidates);
  evaluation.power_alone = std::move(power_alone);
  evaluation.size = std::move(size);
  if (evaluation.verdict().score().slo_met && !scenario.site.tenants.empty()) {
    options.share_done(0.8);
    options.progress("Replaying it with more demand, and with a server that fails");
    find_headroom(scenario, found.steady_loads, options.seed, evaluation);
  }
  for (Result& result : evaluation.results) {
    result.checkpointed.reset();  // an evaluation may outlive its scenario
  }
  return evaluation;
}

}  // namespace edgewise
