#include "planner/candidate.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace edgewise {
namespace {

constexpr double tie = 0.01;
constexpr double lead_over_rival = 0.05;

double cost_of(const Candidate& candidate, Objective objective) {
  return objective == Objective::energy ? candidate.fitted.energy_kwh : candidate.fitted.pod_hours;
}

// Smaller is safer: the tenants that miss at each priority, first to last, then 1 if it has no
// margin.
std::vector<int> risk_of(const Candidate& candidate, const Site& site) {
  std::map<int, int> misses_by_priority;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    misses_by_priority[site.tenants[tenant].priority] +=
        candidate.fitted.tenants[tenant].spent > 1 ? 1 : 0;
  }
  std::vector<int> risk;
  risk.reserve(misses_by_priority.size() + 1);
  for (const auto& [priority, misses] : misses_by_priority) {
    risk.push_back(misses);
  }
  risk.push_back(candidate.fitted.most_spent() > site_budget ? 1 : 0);
  return risk;
}

std::string why_it_lost(const Candidate& loser, const Candidate& winner, bool winner_is_rival,
                        const Site& site, Objective objective) {
  if (!loser.allowed) {
    return "it uses a method that the flags rule out";
  }
  if (risk_of(loser, site) > risk_of(winner, site)) {
    const auto& tenants = loser.fitted.tenants;
    const auto worst = std::ranges::max_element(tenants, {}, &TenantTrial::spent);
    return fmt::format("{} spends {:.0f}% of its SLO budget in its worst days",
                       site.tenants[worst - tenants.begin()].name, 100 * worst->spent);
  }
  const double extra = cost_of(loser, objective) / cost_of(winner, objective) - 1;
  const bool for_energy = objective == Objective::energy;
  if (extra > tie) {
    return fmt::format("{:.0f}% more {}", 100 * extra, for_energy ? "energy" : "pod-hours");
  }
  return winner_is_rival
             ? "it does not beat the rival by 5% with a margin"
             : fmt::format("within 1%, and no better on {}", for_energy ? "pod-hours" : "energy");
}

}  // namespace

const Candidate& best_of(std::span<const Candidate* const> candidates, const Site& site,
                         Objective objective) {
  const Candidate* leader = std::ranges::min(candidates, {}, [&](const Candidate* candidate) {
    return std::pair(risk_of(*candidate, site), cost_of(*candidate, objective));
  });
  const Objective other = objective == Objective::energy ? Objective::pod_hours : Objective::energy;
  return *std::ranges::min(candidates, {}, [&](const Candidate* candidate) {
    const bool ties = risk_of(*candidate, site) == risk_of(*leader, site) &&
                      cost_of(*candidate, objective) <= cost_of(*leader, objective) * (1 + tie);
    return ties ? cost_of(*candidate, other) : never;
  });
}

std::size_t recommend(std::vector<Candidate>& candidates, std::size_t rival, const Site& site,
                      Objective objective) {
  std::vector<const Candidate*> allowed;
  for (const Candidate& candidate : candidates) {
    if (candidate.allowed) {
      allowed.push_back(&candidate);
    }
  }
  const Candidate& best = best_of(allowed, site, objective);
  const Candidate& standard = candidates[rival];
  const bool rival_misses_more =
      standard.fitted.most_spent() > 1 && risk_of(best, site) < risk_of(standard, site);
  const bool rival_is_beaten =
      best.fitted.most_spent() <= site_budget &&
      cost_of(best, objective) <= cost_of(standard, objective) * (1 - lead_over_rival);
  const bool rival_wins = standard.allowed && !rival_misses_more && !rival_is_beaten;
  const std::size_t winner = rival_wins ? rival : &best - candidates.data();

  for (Candidate& candidate : candidates) {
    candidate.outcome =
        &candidate == &candidates[winner]
            ? "recommended"
            : why_it_lost(candidate, candidates[winner], rival_wins, site, objective);
  }
  return winner;
}

}  // namespace edgewise
