#include "planner/evaluate/advice.h"

#include <fmt/format.h>

#include "model/scheduling/capacity.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

namespace {

struct SiteChange {
  Scenario scenario;
  SiteAdvice advice;
};

SiteChange with_taints_honoured(Scenario changed) {
  SiteAdvice advice;
  std::vector<std::string_view> names;
  for (Tenant& tenant : changed.site.tenants) {
    const std::size_t before = advice.set.size();
    for (std::size_t at = 0; at < tenant.topology_spread.size(); ++at) {
      if (!std::exchange(tenant.topology_spread[at].honors_taints, true)) {
        advice.set.push_back(fmt::format("tenants.{}.topology_spread.{}.node_taints_policy=Honor",
                                         tenant.name, at + 1));
      }
    }
    if (advice.set.size() > before) {
      names.emplace_back(tenant.name);
    }
  }
  if (names.empty() || !can_switch_off(changed.site)) {
    return {};
  }
  advice.what =
      fmt::format("nodeTaintsPolicy: Honor in the hard spread of {}", fmt::join(names, ", "));
  return {std::move(changed), advice};
}

// What the true model would save is not known, so the one that the file has stands in for it.
SiteChange with_models_trusted(const Scenario& scenario, const ModelCheck& check) {
  SiteAdvice advice;
  std::vector<std::string_view> names;
  for (const std::size_t tenant : check.tenants_that_disagree()) {
    names.emplace_back(scenario.site.tenants[tenant].name);
    advice.set.push_back(fmt::format("tenants.{}.observed={{}}", names.back()));
  }
  advice.what =
      fmt::format("{} calibrated and found to be as the site file says", fmt::join(names, ", "));
  return {scenario, advice};
}

SiteAdvice planned_with(const SiteChange& change, const SearchOptions& options) {
  const Scenario& changed = change.scenario;
  SiteAdvice advice = change.advice;
  options.progress("Planning again with " + advice.what);
  SearchOptions quiet = options;
  quiet.progress = SearchOptions().progress;
  const SearchResult found =
      search_policies(changed.site, past_of(changed.history, changed.held_out), quiet);
  const Evaluation evaluation = evaluate(
      changed, {{"recommended", found.candidates[found.recommended].policy}}, {options.seed});
  advice.slo_met = evaluation.verdict().score().slo_met;
  advice.energy_kwh = evaluation.verdict().score().energy_kwh;
  return advice;
}

}  // namespace

std::vector<SiteAdvice> advice_for(const Scenario& scenario, const ModelCheck& check,
                                   const SearchOptions& options) {
  std::vector<SiteAdvice> all;
  for (const SiteChange& change :
       {with_taints_honoured(with_doubtful_tenants_kept(scenario, check)),
        with_models_trusted(scenario, check)}) {
    if (!change.advice.set.empty()) {
      all.push_back(planned_with(change, options));
    }
  }
  std::ranges::stable_sort(all, {}, [](const SiteAdvice& advice) {
    return std::pair(!advice.slo_met, advice.energy_kwh);
  });
  return all;
}

}  // namespace edgewise
