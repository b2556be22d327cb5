#include "planner/search/candidate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace edgewise {
namespace {

constexpr double tie = 0.01;

double cost_with_risk(const Candidate& candidate, Objective objective) {
  return cost_of(candidate, objective) * (1 + candidate.surcharge);
}

std::size_t best_among(std::vector<std::size_t> field, std::span<const Candidate> candidates,
                       const Site& site, Objective objective) {
  std::vector<const SiteTrial*> trials;
  trials.reserve(field.size());
  for (const std::size_t at : field) {
    trials.push_back(&candidates[at].fitted);
  }
  std::vector<std::size_t> safest = safest_of(trials, site);
  std::ranges::transform(safest, safest.begin(), [&](std::size_t at) { return field[at]; });
  field = std::move(safest);
  const Objective other =
      objective != Objective::pod_hours ? Objective::pod_hours : Objective::energy;
  for (const Objective measure : {objective, other}) {
    const auto cost = [&](std::size_t at) {
      return measure == objective ? cost_with_risk(candidates[at], measure)
                                  : cost_of(candidates[at], measure);
    };
    const double least = cost(std::ranges::min(field, {}, cost));
    std::erase_if(field, [&](std::size_t at) { return cost(at) > least * (1 + tie); });
  }
  return field.front();
}

std::string_view name_of(Objective objective) {
  return std::array{"energy", "pod-hours", "cost"}[static_cast<int>(objective)];
}

std::string why_it_lost(const Candidate& loser, const Candidate& winner, bool winner_is_rival,
                        const Site& site, Objective objective) {
  if (!loser.allowed) {
    return "it uses a method that the flags rule out";
  }
  if (is_safer(winner.fitted, loser.fitted, site)) {
    const auto& tenants = loser.fitted.tenants;
    const auto worst = std::ranges::max_element(
        tenants, {}, [](const TenantTrial& trial) { return trial.spent / trial.margins.site; });
    return fmt::format("{} spends {:.0f}% of its SLO budget in its worst days",
                       site.tenants[worst - tenants.begin()].name, 100 * worst->spent);
  }
  const double extra = cost_of(loser, objective) / cost_of(winner, objective) - 1;
  const bool for_energy = objective != Objective::pod_hours;
  if (extra > tie) {
    return fmt::format("{:.0f}% more {}", 100 * extra, name_of(objective));
  }
  if (loser.fidelity == Fidelity::exact && extra < -tie &&
      cost_with_risk(loser, objective) > cost_with_risk(winner, objective)) {
    return "it saves too little for its risk in a larger burst";
  }
  if (loser.fidelity == Fidelity::fast && extra < -(winner_is_rival ? lead_over_rival : tie)) {
    return "a draft, whose saving did not survive tuning and the exact replay";
  }
  return winner_is_rival
             ? "it does not beat the rival by 5%"
             : fmt::format("within 1%, and no better on {}", for_energy ? "pod-hours" : "energy");
}

}  // namespace

double cost_of(const Candidate& candidate, Objective objective) {
  const SiteTrial& trial = candidate.fitted;
  return std::array{trial.energy_kwh, trial.pod_hours, trial.cost}[static_cast<int>(objective)];
}

std::size_t best_of(std::span<const Candidate> candidates, const Site& site, Objective objective) {
  std::vector<std::size_t> field(candidates.size());
  std::iota(field.begin(), field.end(), 0);
  return best_among(std::move(field), candidates, site, objective);
}

std::size_t recommend(std::vector<Candidate>& candidates, std::size_t rival, const Site& site,
                      Objective objective) {
  std::vector<std::size_t> field;
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    if (candidates[at].allowed && candidates[at].fidelity == Fidelity::exact) {
      field.push_back(at);
    }
  }
  const Candidate& standard = candidates[rival];
  std::size_t winner = best_among(field, candidates, site, objective);
  const bool rival_misses_more = standard.fitted.most_spent() > 1 &&
                                 is_safer(candidates[winner].fitted, standard.fitted, site);
  if (standard.allowed && !rival_misses_more) {
    std::erase_if(field, [&](std::size_t at) {
      return at != rival && cost_of(candidates[at], objective) >=
                                cost_of(standard, objective) * (1 - lead_over_rival);
    });
    winner = best_among(std::move(field), candidates, site, objective);
  }

  for (Candidate& candidate : candidates) {
    candidate.outcome =
        &candidate == &candidates[winner]
            ? "recommended"
            : why_it_lost(candidate, candidates[winner], winner == rival, site, objective);
  }
  return winner;
}

}  // namespace edgewise
