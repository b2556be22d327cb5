#include "mdp/study.h"

#include <algorithm>

namespace edgewise::mdp {
namespace {

Figures simulated_figures(const Policy& policy, const Simulation& simulation) {
  Figures figures;
  for (std::size_t i = 0; i < simulation.tenants.size(); ++i) {
    const SimulatedTenant& seen = simulation.tenants[i];
    figures.tenants.push_back(
        {.cost = seen.cost,
         .energy = seen.energy,
         .mean_servers = seen.servers.mean,
         .mean_queue = seen.mean_queue,
         .loss = seen.loss.mean,
         .late = seen.late.mean,
         .max_servers = std::max(policy.tables[i].most_servers().front(), seen.max_servers),
         .max_servers_reachable = seen.max_servers});
  }
  return figures;
}

void find_objective(Outcome& outcome, double discount) {
  if (discount == 1) {
    outcome.objective = outcome.figures->total(&TenantFigures::cost);
  } else if (outcome.exact) {
    const Figures figures = costs_of(outcome.proposal.policy->tables, discount);
    outcome.objective = figures.total(&TenantFigures::cost);
    outcome.converged = outcome.converged && figures.converged;
  } else {
    outcome.objective = outcome.simulation->discounted_cost.mean;
  }
}

double gap_of(const Outcome& outcome) {
  const auto share_above = [](double bound, double value) {
    constexpr double indistinguishable_from_zero = 1e-20;
    return value > indistinguishable_from_zero ? std::max(value - bound, 0.0) / value : 0;
  };
  const Proposal& proposal = outcome.proposal;
  if (proposal.energy_lower_bound) {
    return share_above(*proposal.energy_lower_bound,
                       outcome.figures->total(&TenantFigures::energy));
  }
  if (proposal.lower_bound) {
    return share_above(*proposal.lower_bound, *outcome.objective);
  }
  return proposal.convergence.gap;
}

}  // namespace

Outcome study(const Method& method, const Problem& problem,
              const std::optional<Experiment>& experiment) {
  Outcome outcome{.proposal = method.propose(problem)};
  outcome.converged = outcome.proposal.convergence.converged;
  if (!outcome.proposal.policy) {
    return outcome;
  }
  const Policy& policy = *outcome.proposal.policy;
  outcome.exact = !policy.rule;
  if (experiment || !outcome.exact) {
    const Experiment brief{.runs = 6, .slots = 3000, .seed = problem.seed};
    outcome.simulation = simulate(policy, experiment.value_or(brief), problem.criterion.discount);
  }
  outcome.figures =
      outcome.exact ? figures_of(policy.tables) : simulated_figures(policy, *outcome.simulation);
  outcome.converged = outcome.converged && outcome.figures->converged;
  outcome.slo_met = std::ranges::equal(problem.tenants, outcome.figures->tenants,
                                       [](const Tenant& tenant, const TenantFigures& figures) {
                                         return tenant.slo.met_by(figures.late, figures.loss);
                                       });
  find_objective(outcome, problem.criterion.discount);
  outcome.gap = gap_of(outcome);
  return outcome;
}

}  // namespace edgewise::mdp
