#include "planner/evaluate/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "planner/evaluate/eased_rules.h"
#include "planner/evaluate/refusals.h"
#include "planner/evaluate/saving_estimate.h"
#include "planner/replay/trials.h"

namespace edgewise {
namespace {

constexpr std::size_t most_advice = 3;
// As a share of the energy. Two searches can differ by less for no reason.
constexpr double least_advised_saving = 0.01;

struct Prospect {
  SiteChange change;
  double share_saved = 0;  // as estimated
};

// What the true model would save is not known, so the one that the file has stands in for it.
SiteChange with_models_trusted(const Site& site, const std::vector<std::size_t>& doubtful) {
  SiteChange change{.drawback = "It takes a load test, or a fit to their metrics."};
  std::vector<std::string> names;
  for (const std::size_t tenant : doubtful) {
    names.push_back(site.tenants[tenant].name);
    change.set_key(site.tenants[tenant], "observed", "{}");
  }
  change.what =
      names_or_count(names, "tenants") + " calibrated and found to be as the site file says";
  return change;
}

// Two rules can keep the same server on, and then easing either alone saves nothing. This eases
// them all, and puts back each that makes no difference.
std::optional<Prospect> best_combination(std::vector<SiteChange> parts, double best_alone,
                                         const SavingEstimate& estimate) {
  const double with_all = parts.size() > 1 ? estimate.share_saved_by(all_together(parts)) : 0;
  if (with_all < best_alone + least_advised_saving) {
    return std::nullopt;
  }
  for (auto at = std::ssize(parts) - 1; at >= 0 && parts.size() > 2; --at) {
    std::vector<SiteChange> fewer = parts;
    fewer.erase(fewer.begin() + at);
    if (estimate.share_saved_by(all_together(fewer)) > with_all - least_advised_saving) {
      parts = std::move(fewer);
    }
  }
  return Prospect{all_together(parts), with_all};
}

// At most `most` changes, the most promising first.
std::vector<SiteChange> shortlist_of_changes(const Scenario& scenario, const Evaluation& evaluation,
                                             const Replanner& replanner, std::size_t most) {
  const Policy& policy = evaluation.verdict().policy;
  const std::vector<SiteChange> rules = eased_rules(scenario);
  std::vector<Prospect> prospects;
  prospects.reserve(rules.size());
  for (const SiteChange& rule : rules) {
    prospects.push_back({rule});
  }
  const auto chosen = std::ranges::find(evaluation.candidates, policy, &Candidate::policy);
  if (auto slos = eased_slos(scenario, chosen->fitted)) {
    prospects.push_back({std::move(*slos)});
  }
  if (prospects.empty()) {
    return {};
  }

  const SavingEstimate estimate(scenario, evaluation.model_check.tenants_that_disagree(), policy,
                                replanner);
  for_each_in_parallel(prospects.size(), [&](std::size_t at) {
    prospects[at].share_saved = estimate.share_saved_by(prospects[at].change);
  });
  double best_rule_alone = 0;
  for (const Prospect& prospect : std::span(prospects).first(rules.size())) {
    best_rule_alone = std::max(best_rule_alone, prospect.share_saved);
  }
  std::erase_if(prospects,
                [](const Prospect& one) { return one.share_saved < least_advised_saving; });
  if (prospects.size() < most) {
    if (auto combination = best_combination(rules, best_rule_alone, estimate)) {
      prospects.push_back(std::move(*combination));
    }
  }

  std::ranges::stable_sort(prospects, std::greater{}, &Prospect::share_saved);
  std::vector<SiteChange> changes(std::min(prospects.size(), most));
  std::ranges::transform(std::span(prospects).first(changes.size()), changes.begin(),
                         &Prospect::change);
  return changes;
}

}  // namespace

PlannedChanges advice_for(const Scenario& scenario, const Evaluation& evaluation,
                          const Replanner& replanner) {
  const std::vector<std::size_t> doubtful = evaluation.model_check.tenants_that_disagree();
  std::vector<SiteChange> changes;
  if (may_switch_off(replanner.options())) {
    replanner.options().progress("Looking for changes that would save more");
    changes = shortlist_of_changes(scenario, evaluation, replanner,
                                   most_advice - (doubtful.empty() ? 0 : 1));
  }
  if (!doubtful.empty()) {
    changes.push_back(with_models_trusted(scenario.site, doubtful));
  }
  std::vector<std::optional<PlannedChange>> plans(changes.size());
  for_each_in_parallel(changes.size(),
                       [&](std::size_t at) { plans[at] = replanner.plan_with(changes[at]); });

  const double worthwhile_kwh =
      (1 - least_advised_saving) * evaluation.verdict().score().energy_kwh;
  PlannedChanges advice;
  for (std::optional<PlannedChange>& planned : plans) {
    if (planned) {
      const bool saves = planned->score.slo_met && planned->score.energy_kwh < worthwhile_kwh;
      (saves ? advice.useful : advice.in_vain).push_back(std::move(*planned));
    }
  }
  std::ranges::stable_sort(advice.useful, {},
                           [](const PlannedChange& one) { return one.score.energy_kwh; });
  return advice;
}

}  // namespace edgewise
