#include "io/json_or_null.h"
#include "studies/mdp/outputs.h"

namespace edgewise::mdp {
namespace {

Json estimate_json(const Estimate& estimate) {
  return {{"mean", estimate.mean}, {"ci95", json_or_null(estimate.margin)}};
}

Json simulation_json(const Model& model, const Simulation& simulation) {
  Json tenants = Json::object();
  for (std::size_t i = 0; i < model.tenants.size(); ++i) {
    const SimulatedTenant& tenant = simulation.tenants[i];
    tenants[model.tenants[i].name] = {{"in_time", estimate_json(tenant.in_time)},
                                      {"late", estimate_json(tenant.late)},
                                      {"loss", estimate_json(tenant.loss)},
                                      {"mean_servers", estimate_json(tenant.servers)}};
  }
  return {{"runs", simulation.experiment.runs},
          {"slots", simulation.experiment.slots},
          {"warm_up_slots", simulation.warm_up_slots},
          {"seed", simulation.experiment.seed},
          {"average_cost", estimate_json(simulation.cost)},
          {"energy_cost", estimate_json(simulation.energy)},
          {"mean_servers", estimate_json(simulation.servers)},
          {"tenants", tenants}};
}

Json tenants_json(const Model& model, const Outcome& outcome) {
  Json tenants = Json::object();
  for (std::size_t i = 0; outcome.figures && i < model.tenants.size(); ++i) {
    const TenantFigures& own = outcome.figures->tenants[i];
    tenants[model.tenants[i].name] = {{"mean_servers", own.mean_servers},
                                      {"max_servers", own.max_servers},
                                      {"max_servers_reachable", own.max_servers_reachable},
                                      {"loss", own.loss},
                                      {"late", own.late},
                                      {"mean_queue", own.mean_queue},
                                      {"average_cost", own.cost},
                                      {"energy_cost", own.energy},
                                      {"slo_met", model.tenants[i].slo.met_by(own.late, own.loss)}};
  }
  return tenants;
}

// `slots` is 1 / (1 - discount) for a discounted outcome, whose bound is then on the whole sum.
Json outcome_json(const Model& model, const Outcome& outcome, double slots) {
  const auto total = [&](double TenantFigures::* figure) {
    return outcome.figures ? Json(outcome.figures->total(figure)) : Json();
  };
  const Proposal& proposal = outcome.proposal;
  Json json = {{"average_cost", total(&TenantFigures::cost)},
               {"energy_cost", total(&TenantFigures::energy)},
               {"mean_servers", total(&TenantFigures::mean_servers)},
               {"slo_met", outcome.slo_met},
               {"exact", outcome.exact},
               {"converged", outcome.converged},
               {"gap", json_or_null(outcome.gap)}};
  if (proposal.lower_bound) {
    json["lower_bound"] = *proposal.lower_bound * slots;
  }
  if (proposal.energy_lower_bound) {
    json["energy_lower_bound"] = *proposal.energy_lower_bound;
  }
  if (proposal.price) {
    json["price"] = *proposal.price;
  }
  if (!outcome.figures) {
    json["proved_infeasible"] = proposal.proved_infeasible;
    json["note"] = proposal.note;
  }
  json["tenants"] = tenants_json(model, outcome);
  if (outcome.simulation) {
    json["simulation"] = simulation_json(model, *outcome.simulation);
  }
  return json;
}

Json result_json(const Results& results, const Result& row) {
  Json json = {{"method", row.method},
               {"servers", row.servers},
               {"average_cost", nullptr},
               {"discounted_cost", nullptr}};
  json.update(outcome_json(results.model, row.average, 1));
  if (row.discounted) {
    const double forgetting = 1 - *results.discount;
    if (const std::optional<double> a_slot = row.discounted->objective) {
      json["discounted_cost"] = *a_slot / forgetting;
    }
    json["discounted_policy"] = outcome_json(results.model, *row.discounted, 1 / forgetting);
  }
  json["solve_s"] = row.solve_s;
  return json;
}

}  // namespace

Json mdp_json(const Results& results) {
  Json rows = Json::array();
  for (const Result& row : results.rows) {
    rows.push_back(result_json(results, row));
  }
  return {{"version", 1}, {"discount", json_or_null(results.discount)}, {"results", rows}};
}

}  // namespace edgewise::mdp
