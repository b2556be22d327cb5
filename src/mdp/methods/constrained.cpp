#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "mdp/evaluation/figures.h"
#include "mdp/methods/knapsack.h"
#include "mdp/methods/method.h"
#include "mdp/methods/programme.h"

// The least energy with which every tenant's loss and lateness hold. Each tenant gets a fixed
// ceiling, and under it the randomised policy of a linear programme. A policy counts only if its
// exact evaluation from the empty state meets the requirements.
namespace edgewise::mdp {
namespace {

constexpr double unaffordable = std::numeric_limits<double>::infinity();
constexpr double first_margin = 1e-4;  // under each budget, for the programme's rounding
constexpr double worthwhile_saving = 1e-3;
constexpr double bound_rounding = 1e-6;
constexpr int most_corrections = 6;
constexpr WorkLimits offer_limits{.movement = 1e-12, .work = 2e10};

struct Offer {
  double energy = unaffordable;
  PolicyTable policy;
};

struct Need {
  bool can_be_met = true;
  bool is_known = true;     // false if the programme gave up
  double mean_servers = 0;  // no policy that meets the requirements has fewer
};

Need need_of(const Tenant& tenant, int servers) {
  const double offered = tenant.arrivals.mean();
  if (offered == 0 || tenant.slo.loss >= 1) {
    return {};
  }
  if (tenant.capacity.last() == 0) {
    return {.can_be_met = false};
  }
  Programme programme(make_grid(tenant, useful_servers(tenant, servers)), Programme::Kind::bound);
  const Programme::Status status = programme.solve(tenant.slo.late, tenant.slo.loss);
  if (status == Programme::Status::solved) {
    return {.mean_servers = programme.mean_servers()};
  }
  return {.can_be_met = status != Programme::Status::infeasible,
          .is_known = status == Programme::Status::infeasible,
          .mean_servers = offered * (1 - tenant.slo.loss) / tenant.capacity.mean()};
}

// Evaluates `policy`, and keeps it if it meets the requirements with less energy than `best`.
TenantFigures consider(PolicyTable policy, Offer& best) {
  const Figures figures = figures_of({&policy, 1}, offer_limits);
  const TenantFigures& own = figures.tenants.front();
  const Requirements& slo = policy.grid->axes().front().tenant.slo;
  if (figures.converged && slo.met_by(own.late, own.loss) && own.energy < best.energy) {
    best = {own.energy, std::move(policy)};
  }
  return own;
}

// The programme only approximates lateness and loss. It was `given` a budget, and its policy was
// `found` to spend another share. This is the budget that should bring that share to `wanted`.
double corrected(double given, double found, double wanted) {
  constexpr double largest_factor = 10;
  constexpr double aim = 0.98;
  const double factor = found > 0 ? aim * wanted / found : largest_factor;
  return std::min(given * std::clamp(factor, 1 / largest_factor, largest_factor), 1.0);
}

// An energy so near the bound that nothing worthwhile is left to save.
double good_enough(const Tenant& tenant, const Need& need) {
  return tenant.costs.server * need.mean_servers * (1 + worthwhile_saving);
}

// The simplex slows steeply with the states, so a large tenant keeps near the servers it needs.
int fewest_servers(const Tenant& tenant, int ceiling, const Need& need) {
  constexpr int affordable_states = 1200;
  const int levels = affordable_states / (tenant.queue + 1);
  return std::max(std::min(ceiling + 1 - levels, static_cast<int>(need.mean_servers) - 1), 0);
}

Offer best_under(const Tenant& tenant, int ceiling, const Need& need) {
  const Requirements& slo = tenant.slo;
  Offer best;
  PolicyTable fixed = always(tenant, ceiling);
  Programme programme(fixed.grid, Programme::Kind::policy, fewest_servers(tenant, ceiling, need));
  consider(std::move(fixed), best);

  double late = slo.late * (1 - first_margin);
  double loss = slo.loss * (1 - first_margin);
  for (int round = 0; round < most_corrections && best.energy > good_enough(tenant, need);
       ++round) {
    if (programme.solve(late, loss) != Programme::Status::solved) {
      break;
    }
    const double before = best.energy;
    const TenantFigures found = consider(programme.policy(), best);
    const bool lateness_is_exact = slo.deadline_slots == 0;
    if (slo.met_by(found.late, found.loss) &&
        (lateness_is_exact ||
         std::abs(before - found.energy) <= worthwhile_saving * found.energy)) {
      break;
    }
    if (found.late > slo.late || !lateness_is_exact) {
      late = corrected(late, found.late, slo.late);
    }
    if (found.loss > slo.loss) {
      loss = corrected(loss, found.loss, slo.loss);
    }
  }
  return best;
}

int least_ceiling(const Need& need) {
  return static_cast<int>(std::ceil(need.mean_servers * (1 - bound_rounding)));
}

// The tenant's best policy under each ceiling on its servers, for as long as a higher one saves
// energy.
std::vector<Offer> offers_of(const Tenant& tenant, const Need& need, int highest) {
  std::vector<Offer> offers(least_ceiling(need));
  double least = unaffordable;
  while (std::ssize(offers) <= useful_servers(tenant, highest) &&
         least > good_enough(tenant, need)) {
    offers.push_back(best_under(tenant, static_cast<int>(offers.size()), need));
    if (offers.back().energy > least * (1 - worthwhile_saving)) {
      break;
    }
    least = offers.back().energy;
  }
  return offers;
}

std::optional<Policy> best_split(const Problem& problem, const std::vector<Need>& needs) {
  int spare = problem.servers;
  for (const Need& need : needs) {
    spare -= least_ceiling(need);
  }
  if (spare < 0) {
    return std::nullopt;
  }
  std::vector<std::vector<Offer>> offers(needs.size());
  CostCurves energies(needs.size());
  tbb::parallel_for(std::size_t{0}, needs.size(), [&](std::size_t i) {
    offers[i] = offers_of(problem.tenants[i], needs[i], least_ceiling(needs[i]) + spare);
    for (const Offer& offer : offers[i]) {
      energies[i].push_back(offer.energy);
    }
  });
  int wanted = 0;
  for (const std::vector<Offer>& own : offers) {
    wanted += static_cast<int>(own.size());
  }
  std::vector<int> ceilings(needs.size());
  if (share_exactly(energies, std::min(problem.servers, wanted), ceilings) == unaffordable) {
    return std::nullopt;
  }
  Policy policy;
  for (std::size_t i = 0; i < needs.size(); ++i) {
    policy.tables.push_back(std::move(offers[i][ceilings[i]].policy));
  }
  return policy;
}

Proposal propose_constrained(const Problem& problem) {
  std::vector<Need> needs(problem.tenants.size());
  tbb::parallel_for(std::size_t{0}, needs.size(), [&](std::size_t i) {
    needs[i] = need_of(problem.tenants[i], problem.servers);
  });
  Proposal proposal;
  double mean_servers = 0;
  double energy = 0;
  for (std::size_t i = 0; i < needs.size(); ++i) {
    if (!needs[i].can_be_met) {
      return {
          .proved_infeasible = true,
          .note = fmt::format("no policy can meet the requirements of {}, even with every server",
                              problem.tenants[i].name)};
    }
    proposal.convergence.converged = proposal.convergence.converged && needs[i].is_known;
    mean_servers += needs[i].mean_servers;
    energy += needs[i].mean_servers * problem.tenants[i].costs.server;
  }
  if (mean_servers * (1 - bound_rounding) > problem.servers) {
    return {.proved_infeasible = true,
            .note = fmt::format("no policy can meet the requirements: they need at least {:.2f} "
                                "servers on average",
                                mean_servers)};
  }
  proposal.energy_lower_bound = energy;
  proposal.policy = best_split(problem, needs);
  if (!proposal.policy) {
    proposal.note = fmt::format(
        "no fixed split of the servers was found that meets the requirements; they need at least "
        "{:.2f} on average, so tenants that take turns might",
        mean_servers);
  }
  return proposal;
}

// Clp keeps the matrix by rows and by columns, and its factors besides.
GridSize size_of_constrained(const Problem& problem) {
  constexpr double bytes_an_entry = 48;
  GridSize size = size_of_own_grids(problem.tenants, problem.servers, true);
  double entries = 0;
  for (const Tenant& tenant : problem.tenants) {
    entries = std::max(entries, programme_entries(tenant, useful_servers(tenant, problem.servers)));
  }
  size.bytes += bytes_an_entry * entries;
  return size;
}

}  // namespace

const Method constrained_method{"constrained", "the least energy that meets the requirements",
                                propose_constrained, size_of_constrained};

}  // namespace edgewise::mdp
