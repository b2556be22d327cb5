#include "planner/evaluate/renewal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

// The site as if its operator had written these requests, with today's HPAs meaning the same.
Site with_requests_as_written(Site site, const std::vector<Millicores>& requests) {
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    Tenant& tenant = site.tenants[index];
    const Millicores request =
        std::clamp(requests[index], tenant.least_cpu_request(), tenant.pod.cpu_request);
    if (auto* hpa = std::get_if<CurrentHpa>(&tenant.current);
        hpa != nullptr && !tenant.is_kept() && request != tenant.pod.cpu_request) {
      hpa->target_percent = static_cast<int>(std::clamp<Millicores>(
          hpa->target_percent * tenant.pod.cpu_request / request, 1, highest_target_percent));
    }
    tenant.pod.cpu_request = request;
    tenant.pod.min_cpu_request = request;
  }
  return site;
}

double amount_to_minimise(const Score& score, Objective objective) {
  if (objective == Objective::pod_hours) {
    return score.pod_hours;
  }
  return objective == Objective::cost ? score.cost : score.energy_kwh;
}

std::string tenants_that_miss(const Site& site, const Score& score) {
  std::vector<std::string> names;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    if (!score.tenants[tenant].slo_met) {
      names.push_back(site.tenants[tenant].name);
    }
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

// Empty if the running plan is as good.
std::string why_it_is_better(const Site& site, const RenewalCase& facts) {
  if (!facts.running) {
    return "the running plan no longer fits the site";
  }
  if (!facts.running->slo_met) {
    return "the running plan misses the SLO of " + tenants_that_miss(site, *facts.running);
  }
  return amount_to_minimise(facts.renewed, facts.objective) <
                 amount_to_minimise(*facts.running, facts.objective)
             ? "it beats the running plan"
             : "";
}

// A new tenant cuts the whole site's history. A plan that was fitted on a weekend can then win on a
// Sunday, and miss on Monday.
bool has_seen_too_little(const RenewalCase& facts) {
  // Two histories of the same length differ a little by where they are cut.
  constexpr Seconds slack_s = hour_s;
  return facts.fitted_s < 7 * day_s && facts.fitted_s + slack_s < facts.running_fitted_s;
}

}  // namespace

std::optional<Window> unused_held_out(const Scenario& scenario, UnixTime used_until) {
  const Window& whole = scenario.held_out;
  const Seconds start = std::ceil((used_until - scenario.history.start) / minute_s) * minute_s;
  if (start <= whole.start) {
    return whole;
  }
  return start <= (whole.start + whole.end) / 2
             ? std::optional(held_out_window(scenario.history, start))
             : std::nullopt;
}

Evaluation plan_anew(const Scenario& scenario, SearchOptions options,
                     const std::optional<std::vector<Millicores>>& requests,
                     const std::string& overcommit) {
  const Policy today = current_policy(scenario.site);
  const History past = past_of(scenario.history, scenario.held_out);
  if (requests) {
    options.overcommit = {as_requested};
  }
  const Site site = requests ? with_requests_as_written(scenario.site, *requests) : scenario.site;
  SearchResult found = search_policies(site, past, options);
  for (Candidate& candidate : found.candidates) {
    if (requests && candidate.policy.cpu_requests != today.cpu_requests) {
      candidate.policy.overcommit = overcommit;
    }
  }
  // The rivals are replayed for the report alone: the choice is made by now.
  options.progress("Replaying the held-out window");
  Evaluation evaluation = evaluate(scenario,
                                   {{"current", today},
                                    {"tuned_hpa", found.candidates[found.tuned_hpa].policy},
                                    {"tuned_hpa_power", found.candidates[found.rival].policy},
                                    {"recommended", found.candidates[found.recommended].policy}},
                                   {options.seed});
  evaluation.fitted = fitted_window(past);
  evaluation.candidates = std::move(found.candidates);
  return evaluation;
}

RenewalVerdict judge_renewal(const Site& site, const RenewalCase& facts) {
  const bool running_misses = !facts.running || !facts.running->slo_met;
  if (!facts.renewed.slo_met) {
    return {.needs_attention = true,
            .why = fmt::format("it misses the SLO of {}, and the running plan {}",
                               tenants_that_miss(site, facts.renewed),
                               running_misses ? "misses too" : "holds")};
  }
  if (!facts.has_unused_days) {
    return {.needs_attention = running_misses || facts.is_for_another_site,
            .why = "most of the held-out days have fitted or judged a plan already"};
  }
  const std::string better = why_it_is_better(site, facts);
  if (better.empty()) {
    return {.needs_attention = facts.is_for_another_site,
            .why = fmt::format("the running plan holds and does as well{}",
                               facts.is_for_another_site
                                   ? ", although it was made for other tenants, servers or rules"
                                   : "")};
  }
  if (!running_misses && has_seen_too_little(facts)) {
    return {
        .needs_attention = facts.is_for_another_site,
        .why =
            "it was fitted on less than a week, and the running plan was fitted on more and holds"};
  }
  if (!facts.obstacles.empty()) {
    return {.needs_attention = true,
            .why = fmt::format("{}, although {}", fmt::join(facts.obstacles, ", and "), better)};
  }
  return {.takes_over = true, .why = "it holds every SLO, and " + better};
}

}  // namespace edgewise
