#include "studies/packing/quota_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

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

// The share of its demand that the worst-served slice gets.
double least_met(const QuotaRun& run) {
  double least = 1;
  for (std::size_t slice = 0; slice < run.asked.size(); ++slice) {
    least = std::min(least, run.asked[slice] > 0 ? run.granted[slice] / run.asked[slice] : 1);
  }
  return least;
}

bool is_winning_rule(const QuotaRun& run, const QuotaResults& results) {
  constexpr double tolerance = 1e-4;  // as far as the shares are shown
  return std::ranges::all_of(results.runs, [&](const QuotaRun& other) {
    return least_met(other) <= least_met(run) + tolerance;
  });
}

std::string quota_verdict(const QuotaResults& results) {
  std::vector<std::string> winners;
  double best = 0;
  const QuotaRun* next = nullptr;
  for (const QuotaRun& run : results.runs) {
    if (is_winning_rule(run, results)) {
      winners.push_back(run.rule);
      best = least_met(run);
    } else if (next == nullptr || least_met(run) > least_met(*next)) {
      next = &run;
    }
  }
  return fmt::format("{} {}: the worst-served slice gets {} of its demand{}.", list_text(winners),
                     winners.size() > 1 ? "tie" : "wins", share_text(best),
                     next ? fmt::format(", against {} under {}, the next best rule",
                                        share_text(least_met(*next)), next->rule)
                          : "");
}

// Of all slices together. Each period starts with nothing held.
double most_asked_in_a_period(const QuotaModel& model) {
  double most = 0;
  double asked = 0;
  for (std::size_t tick = 0; tick < model.asks.size(); ++tick) {
    asked = std::accumulate(model.asks[tick].begin(), model.asks[tick].end(),
                            tick % model.period == 0 ? 0 : asked);
    most = std::max(most, asked);
  }
  return most;
}

Answers quota_answers(const QuotaResults& results) {
  const QuotaRun& best = *std::ranges::max_element(results.runs, {}, least_met);
  std::size_t short_slices = 0;
  for (std::size_t slice = 0; slice < best.asked.size(); ++slice) {
    short_slices += unmet_in_all(best, slice) > 0 ? 1 : 0;
  }
  Answers answers{
      .result = fmt::format("The worst-served slice gets {} of its demand under TDACP, the paper's "
                            "rule, and {} when the first to come is served first.",
                            share_text(least_met(results.runs.back())),
                            share_text(least_met(results.runs.front()))),
      .safety = fmt::format("Yes: under {}, every slice gets all that it asks for.", best.rule),
      .next_step = "To try quotas on a real site, use `edgewise plan --share quota`."};
  if (short_slices > 0) {
    answers.safety =
        fmt::format("Not for every slice: under {}, {} of {} get less than they ask for.",
                    best.rule, short_slices, best.asked.size());
    answers.next_step = fmt::format(
        "The slices ask for up to {} in a period, and the `pool` is {}. Raise it, or protect a "
        "slice with a larger `private` share. {}",
        amount_text(most_asked_in_a_period(results.model)), amount_text(results.model.rules.total),
        answers.next_step);
  }
  return answers;
}

BarChart least_met_chart(const QuotaResults& results) {
  BarChart chart{.title = "The worst-served slice", .unit = "share of its demand that it gets"};
  for (const QuotaRun& run : results.runs) {
    chart.bars.push_back({run.rule, least_met(run), share_text(least_met(run)),
                          is_winning_rule(run, results) ? Bar::Tone::best : Bar::Tone::plain});
  }
  return chart;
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
      .charts = {least_met_chart(results)},
      .tables = {quota_table(results)}};
  return {.title = "Slice quotas: " + results.name,
          .verdict = quota_verdict(results),
          .answers = quota_answers(results),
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
