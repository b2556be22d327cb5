#include "studies/packing/quota_outputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/number_text.h"
#include "outputs/report/report_page.h"
#include "studies/packing/reconstruction_note.h"

namespace edgewise::packing {
namespace {

constexpr const char* quota_rules_text =
    "Each rule adds to the one before: first come, first served (preemptive); private shares "
    "(private); the discount past the threshold (discount); the cap and the floor (tdacp).";

double unmet_in_all(const QuotaRun& run, std::size_t slice) {
  const double unmet = run.asked[slice] - run.granted[slice];
  return unmet > 1e-9 * run.asked[slice] ? unmet : 0;
}

TextTable quota_table(const QuotaResults& results) {
  TextTable table{.headings = {"Rule", "Slice", "Asked", "Granted", "Unmet", "Met", "Fairness"}};
  for (const QuotaRun& run : results.runs) {
    for (std::size_t slice = 0; slice < run.asked.size(); ++slice) {
      const double asked = run.asked[slice];
      table.rows.push_back({slice == 0 ? run.rule : "", results.model.names[slice],
                            amount_text(asked), amount_text(run.granted[slice]),
                            amount_text(unmet_in_all(run, slice)),
                            share_text(asked > 0 ? run.granted[slice] / asked : 1),
                            slice == 0 ? fmt::format("{:.3f}", run.fairness()) : ""});
    }
  }
  return table;
}

std::string quota_verdict(const QuotaResults& results) {
  const auto least_met = [](const QuotaRun& run) {
    double least = 1;
    for (std::size_t slice = 0; slice < run.asked.size(); ++slice) {
      least = std::min(least, run.asked[slice] > 0 ? run.granted[slice] / run.asked[slice] : 1);
    }
    return share_text(least);
  };
  return fmt::format(
      "The worst-served slice gets {} of its demand under TDACP, and {} under pure preemption.",
      least_met(results.runs.back()), least_met(results.runs.front()));
}

Plot plot_over_ticks(std::string title, const std::vector<std::vector<double>>& by_tick,
                     const std::vector<std::string>& names) {
  constexpr std::size_t most_points = 2000;
  constexpr std::size_t most_lines = 20;
  Plot plot{.title = std::move(title), .y_label = "amount", .x_label = "tick"};
  for (std::size_t slice = 0; slice < std::min(names.size(), most_lines); ++slice) {
    plot.lines.push_back({.name = names[slice]});
  }
  const std::size_t step = (by_tick.size() + most_points - 1) / most_points;
  for (std::size_t tick = (by_tick.size() - 1) % step; tick < by_tick.size(); tick += step) {
    plot.x.push_back(static_cast<double>(tick));
    for (std::size_t slice = 0; slice < plot.lines.size(); ++slice) {
      plot.lines[slice].values.emplace_back(by_tick[tick][slice]);
    }
  }
  return plot;
}

ReportPage quota_report(const QuotaResults& results) {
  ReportSection holdings{.heading = "Holdings over time"};
  ReportSection unmet{.heading = "Unmet demand over time"};
  for (const QuotaRun& run : results.runs) {
    holdings.plots.push_back(
        plot_over_ticks("Held under " + run.rule, run.held, results.model.names));
    unmet.plots.push_back(
        plot_over_ticks("Unmet under " + run.rule, run.unmet, results.model.names));
  }
  const ReportSection rules{
      .heading = "The rules",
      .paragraphs = {quota_rules_text,
                     "Fairness is Jain's index of the share of its demand that each slice got.",
                     reconstruction_note},
      .tables = {quota_table(results)}};
  return {.title = "Slice quotas: " + results.name,
          .verdict = quota_verdict(results),
          .sections = {rules, holdings, unmet}};
}

std::string holdings_csv(const QuotaResults& results) {
  std::string csv = "rule,tick,slice,asked,held,unmet\n";
  for (const QuotaRun& run : results.runs) {
    for (std::size_t tick = 0; tick < run.held.size(); ++tick) {
      for (std::size_t slice = 0; slice < run.asked.size(); ++slice) {
        csv += fmt::format("{},{},{},{:.9g},{:.9g},{:.9g}\n", run.rule, tick,
                           results.model.names[slice], results.model.asks[tick][slice],
                           run.held[tick][slice], run.unmet[tick][slice]);
      }
    }
  }
  return csv;
}

std::string quota_text(const QuotaResults& results) {
  return fmt::format("{}\n{}\n", to_text(quota_table(results)), quota_verdict(results));
}

Json quota_json(const QuotaResults& results) {
  Json runs = Json::array();
  for (const QuotaRun& run : results.runs) {
    Json slices = Json::object();
    for (std::size_t slice = 0; slice < run.asked.size(); ++slice) {
      slices[results.model.names[slice]] = {{"held", run.held.back()[slice]},
                                            {"asked", run.asked[slice]},
                                            {"granted", run.granted[slice]},
                                            {"unmet", unmet_in_all(run, slice)}};
    }
    runs.push_back({{"rule", run.rule}, {"fairness", run.fairness()}, {"slices", slices}});
  }
  return {{"version", 1},
          {"pool", results.model.rules.total},
          {"ticks", results.model.asks.size()},
          {"results", runs}};
}

OutputFiles quota_files(const QuotaResults& results) {
  return {{"holdings.csv", holdings_csv(results)}, {"report.html", to_html(quota_report(results))}};
}

}  // namespace

CommandOutputs quota_outputs(const QuotaResults& results) {
  return {quota_text(results), quota_json(results), [&] { return quota_files(results); }};
}

}  // namespace edgewise::packing
