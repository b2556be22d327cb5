#include "planner/evaluate/advice.h"

#include <fmt/format.h>

#include "model/scheduling/capacity.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

std::vector<SiteAdvice> advice_for(const Scenario& scenario, const SearchOptions& options) {
  Scenario changed = scenario;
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
  if (names.empty() || !can_switch_off(scenario.site)) {
    return {};
  }
  advice.what =
      fmt::format("nodeTaintsPolicy: Honor in the hard spread of {}", fmt::join(names, ", "));
  options.progress("Planning again with " + advice.what);
  SearchOptions quiet = options;
  quiet.progress = SearchOptions().progress;
  const SearchResult found =
      search_policies(changed.site, past_of(changed.history, changed.held_out), quiet);
  const Evaluation evaluation = evaluate(
      changed, {{"recommended", found.candidates[found.recommended].policy}}, {options.seed});
  advice.slo_met = evaluation.verdict().score().slo_met;
  advice.energy_kwh = evaluation.verdict().score().energy_kwh;
  return {advice};
}

}  // namespace edgewise
