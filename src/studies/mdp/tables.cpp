#include <fmt/format.h>

#include "studies/mdp/outputs.h"

namespace edgewise::mdp {
namespace {

std::string cost_cell(std::optional<double> cost) {
  return cost ? fmt::format("{:.4e}", *cost) : "-";
}

std::string share_cell(std::optional<double> share) {
  constexpr double smallest_shown = 1e-9;
  if (!share) {
    return "-";
  }
  return *share < smallest_shown ? "0%" : fmt::format("{:.3g}%", *share * 100);
}

std::string estimate_cell(const Estimate& estimate, double scale, std::string_view unit) {
  const std::string mean = fmt::format("{:.3f}", estimate.mean * scale);
  return estimate.margin ? fmt::format("{} ± {:.3f}{}", mean, *estimate.margin * scale, unit)
                         : fmt::format("{}{}", mean, unit);
}

std::vector<std::string> cost_row(const Results& results, const Result& row) {
  const Outcome& outcome = row.average;
  const auto total = [&](double TenantFigures::* figure) {
    return outcome.figures ? std::optional(outcome.figures->total(figure)) : std::nullopt;
  };
  std::vector<std::string> cells = {std::to_string(row.servers), row.method,
                                    cost_cell(total(&TenantFigures::cost))};
  if (row.discounted) {
    const auto& a_slot = row.discounted->objective;
    cells.push_back(a_slot ? cost_cell(*a_slot / (1 - *results.discount)) : "-");
  }
  const auto servers = total(&TenantFigures::mean_servers);
  cells.insert(cells.end(),
               {cost_cell(total(&TenantFigures::energy)),
                servers ? fmt::format("{:.2f}", *servers) : "-", share_cell(outcome.gap),
                fmt::format("{}{}", outcome.slo_met ? "met" : "missed",
                            outcome.converged ? "" : " (not converged)")});
  return cells;
}

}  // namespace

TextTable cost_table(const Results& results) {
  TextTable table{
      .headings = {"servers", "method", "cost a slot", "energy", "mean on", "gap", "requirements"}};
  if (results.discount) {
    table.headings.insert(table.headings.begin() + 3, "discounted");
  }
  for (const Result& row : results.rows) {
    table.rows.push_back(cost_row(results, row));
  }
  return table;
}

TextTable tenant_table(const Results& results) {
  TextTable table{.headings = {"servers", "method", "tenant", "mean on", "most on", "late", "lost",
                               "requirements"}};
  for (const Result& row : results.rows) {
    for (std::size_t i = 0; row.average.figures && i < results.model.tenants.size(); ++i) {
      const Tenant& tenant = results.model.tenants[i];
      const TenantFigures& own = row.average.figures->tenants[i];
      table.rows.push_back({std::to_string(row.servers), row.method, tenant.name,
                            fmt::format("{:.2f}", own.mean_servers),
                            std::to_string(own.max_servers), share_cell(own.late),
                            share_cell(own.loss),
                            tenant.slo.met_by(own.late, own.loss) ? "met" : "missed"});
    }
  }
  return table;
}

TextTable simulation_table(const Results& results) {
  TextTable table{
      .headings = {"servers", "method", "tenant", "mean on", "in time", "too late", "lost"}};
  for (const Result& row : results.rows) {
    for (std::size_t i = 0; row.average.simulation && i < results.model.tenants.size(); ++i) {
      const SimulatedTenant& own = row.average.simulation->tenants[i];
      table.rows.push_back({std::to_string(row.servers), row.method, results.model.tenants[i].name,
                            estimate_cell(own.servers, 1, ""), estimate_cell(own.in_time, 100, "%"),
                            estimate_cell(own.late, 100, "%"), estimate_cell(own.loss, 100, "%")});
    }
  }
  return table;
}

std::vector<std::string> mdp_remarks(const Results& results) {
  std::vector<std::string> remarks;
  for (const Result& row : results.rows) {
    const auto remark = [&](std::string_view text) {
      remarks.push_back(fmt::format("{} with {} servers: {}.", row.method, row.servers, text));
    };
    if (!row.average.figures) {
      remark(row.average.proposal.note);
    }
    if (!row.average.exact) {
      remark("the joint states are too many to evaluate exactly, so its figures are simulated");
    }
    if (!row.average.converged || (row.discounted && !row.discounted->converged)) {
      remark("the solve did not converge within its limit; the figures are where it stopped");
    }
  }
  return remarks;
}

std::string mdp_text(const Results& results) {
  std::string text = to_text(cost_table(results));
  if (const TextTable tenants = tenant_table(results); !tenants.rows.empty()) {
    text += fmt::format("\n{}", to_text(tenants));
  }
  if (const TextTable simulated = simulation_table(results); !simulated.rows.empty()) {
    text += fmt::format("\nSimulated, with 95% intervals:\n{}", to_text(simulated));
  }
  if (const auto remarks = mdp_remarks(results); !remarks.empty()) {
    text += fmt::format("\n{}\n", fmt::join(remarks, "\n"));
  }
  return fmt::format("{}\n{}\n", text, mdp_verdict(results));
}

}  // namespace edgewise::mdp
