#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "io/number_text.h"
#include "mdp/methods/method.h"
#include "outputs/report/report_page.h"
#include "studies/mdp/outputs.h"

namespace edgewise::mdp {
namespace {

constexpr std::size_t most_tenants_drawn = 4;

// A line a method, over the site's servers.
Plot plot_over_servers(const Results& results, std::string title, std::string unit,
                       const std::function<double(const Figures&)>& measure) {
  Plot plot{.title = std::move(title), .y_label = std::move(unit), .x_label = "servers available"};
  for (const Result& row : results.rows) {
    if (plot.x.empty() || plot.x.back() != row.servers) {
      plot.x.push_back(row.servers);
    }
    auto line = std::ranges::find(plot.lines, row.method, &PlotLine::name);
    if (line == plot.lines.end()) {
      line = plot.lines.insert(line, {row.method});
    }
    const auto& figures = row.average.figures;
    line->values.push_back(figures ? std::optional(measure(*figures)) : std::nullopt);
  }
  return plot;
}

std::string tenants_left_out(const Model& model) {
  return model.tenants.size() > most_tenants_drawn
             ? fmt::format(" Only the first {} tenants are drawn.", most_tenants_drawn)
             : "";
}

bool has_one_server_count(const Results& results) {
  return results.rows.front().servers == results.rows.back().servers;
}

ReportSection ranking_section(const Results& results) {
  const std::vector<const Result*> ranked = ranked_methods(results);
  BarChart chart{.title = "Energy", .unit = "cost a slot"};
  ReportSection section{.heading = "Which methods meet the requirements"};
  for (const Result* row : ranked) {
    section.bullets.push_back(
        fmt::format("{}: {}.", row->method, mdp::method_named(row->method).meaning));
    if (!row->average.figures) {
      chart.bars.push_back({row->method, 0, "no policy"});
      continue;
    }
    const double energy = row->average.figures->total(&TenantFigures::energy);
    const Bar::Tone if_met = are_tied(*row, *ranked.front()) ? Bar::Tone::best : Bar::Tone::plain;
    chart.bars.push_back(
        {row->method, energy,
         fmt::format("{:.4g}, {} with {}", energy, row->average.slo_met ? "met" : "missed",
                     count_text(row->servers, "server")),
         row->average.slo_met ? if_met : Bar::Tone::missed});
  }
  section.charts = {chart};
  if (!has_one_server_count(results)) {
    section.paragraphs = {
        "Each method with the fewest servers that meet the requirements, or else with those that "
        "come closest."};
  }
  return section;
}

ReportSection requests_section(const Results& results) {
  const bool is_swept = !has_one_server_count(results);
  ReportSection section{
      .heading = is_swept ? "Requests in time, too late and lost" : "Requests too late and lost",
      .paragraphs = {fmt::format(
          "Long-run shares of the offered requests{}{}",
          is_swept ? ", as in Figure 1 of Spallina et al. (NOMS 2022). Methods that agree hide "
                     "each other; point at a plot to read every value."
                   : ". With a range of `--servers`, they are plotted against the servers.",
          tenants_left_out(results.model))}};
  for (std::size_t i = 0; i < std::min(results.model.tenants.size(), most_tenants_drawn); ++i) {
    const Tenant& tenant = results.model.tenants[i];
    const auto add = [&](std::string_view fate, std::string unit, auto share) {
      section.plots.push_back(
          plot_over_servers(results, fmt::format("{}: {}", tenant.name, fate), std::move(unit),
                            [&](const Figures& figures) {
                              // Rounded, so that the legend shows no 1e-40.
                              return std::round(share(figures.tenants[i]) * 1e8) / 1e6;
                            }));
    };
    const auto allowed = [](double share) { return "%; allowed: " + format_percent(share); };
    if (is_swept) {
      add("in time", "%", [](const TenantFigures& own) { return 1 - own.late - own.loss; });
    }
    add("too late", allowed(tenant.slo.late), [](const TenantFigures& own) { return own.late; });
    add("lost", allowed(tenant.slo.loss), [](const TenantFigures& own) { return own.loss; });
  }
  return section;
}

ReportSection servers_section(const Results& results) {
  const auto total = [](double TenantFigures::* figure) {
    return [figure](const Figures& figures) { return figures.total(figure); };
  };
  ReportSection section{.heading = "Servers and cost",
                        .paragraphs = {"Energy is the cost of running and switching servers; the "
                                       "whole cost adds waiting and lost requests."},
                        .plots = {plot_over_servers(results, "Servers switched on", "mean",
                                                    total(&TenantFigures::mean_servers)),
                                  plot_over_servers(results, "Whole cost", "cost a slot",
                                                    total(&TenantFigures::cost))}};
  if (!has_one_server_count(results)) {
    section.paragraphs.front() += " The first plot is the paper's Figure 2.";
    section.plots.push_back(
        plot_over_servers(results, "Energy", "cost a slot", total(&TenantFigures::energy)));
  }
  return section;
}

ReportSection policy_section(const Results& results, const Result& row) {
  const Policy& policy = *row.average.proposal.policy;
  std::string text = "Each tenant decides from its own queue and the servers that it has on.";
  if (policy.rule) {
    text = "What each tenant would take alone. It gets fewer in a slot when the site is short.";
  } else if (policy.tables.front().grid->tenants() > 1) {
    text =
        "The tenants decide together. Each map is a cut along two queues, with any others empty.";
  }
  return {.heading = fmt::format("The {} policy with {} servers", row.method, row.servers),
          .paragraphs = {text + tenants_left_out(results.model)},
          .maps = policy_maps(row.average, most_tenants_drawn)};
}

ReportPage report_of(const Results& results, const std::string& model_name) {
  ReportPage page{
      .title = fmt::format("Slot model: {}", model_name),
      .verdict = mdp_verdict(results),
      .verdict_is_good = ranked_methods(results).front()->average.slo_met,
      .answers = mdp_answers(results),
      .sections = {ranking_section(results), requests_section(results), servers_section(results)}};
  for (const Result& row : results.rows) {
    if (row.average.proposal.policy) {
      page.sections.push_back(policy_section(results, row));
    }
  }
  page.sections.push_back(
      {.heading = "Costs",
       .paragraphs =
           {"The gap is the most that a better policy could save on what the method minimises."},
       .tables = {cost_table(results)},
       .bullets = mdp_remarks(results)});
  page.sections.push_back({.heading = "Tenants", .tables = {tenant_table(results)}});
  if (TextTable simulated = simulation_table(results); !simulated.rows.empty()) {
    page.sections.push_back({.heading = "Simulation",
                             .paragraphs = {"Means over the runs, with 95% intervals."},
                             .tables = {std::move(simulated)}});
  }
  return page;
}

OutputFiles mdp_files(const Results& results, const std::string& model_name) {
  OutputFiles files = {{"report.html", to_html(report_of(results, model_name))}};
  for (const Result& row : results.rows) {
    const auto add = [&](const Outcome& outcome, std::string_view suffix) {
      if (const auto& policy = outcome.proposal.policy) {
        files[fmt::format("policy-{}-{}{}.csv", row.method, row.servers, suffix)] =
            policy_csv(*policy);
      }
    };
    add(row.average, "");
    if (row.discounted) {
      add(*row.discounted, "-discounted");
    }
  }
  return files;
}

}  // namespace

CommandOutputs mdp_outputs(const Results& results, const std::string& model_name) {
  return {mdp_text(results), mdp_json(results),
          [&results, model_name] { return mdp_files(results, model_name); }};
}

}  // namespace edgewise::mdp
