#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/number_text.h"
#include "studies/packing/pack_outputs.h"
#include "studies/packing/reconstruction_note.h"

namespace edgewise::packing {
namespace {

constexpr std::size_t most_load_points = 600;

// Each server's load in its fullest resource, through both windows.
struct ServerHistory {
  explicit ServerHistory(const PackResults& results)
      : numbers(servers_in(results.chosen.placed.placement)),
        fitted(server_loads(results.loads.fitted, results.chosen.placed.placement)),
        held_out(server_loads(results.loads.held_out, results.chosen.placed.placement)),
        times(results.loads.fitted_times) {
    times.insert(times.end(), results.loads.held_out_times.begin(),
                 results.loads.held_out_times.end());
  }

  float load(std::size_t server, std::size_t sample) const {
    const bool is_fitted = sample < fitted.samples();
    float fullest = 0;
    for (std::size_t resource = 0; resource < fitted.resources(); ++resource) {
      fullest =
          std::max(fullest, is_fitted ? fitted.of(server, resource)[sample]
                                      : held_out.of(server, resource)[sample - fitted.samples()]);
    }
    return fullest;
  }

  double peak(std::size_t server, Stretch stretch) const {
    float highest = 0;
    for (std::size_t sample = stretch.first; sample < stretch.end; ++sample) {
      highest = std::max(highest, load(server, sample));
    }
    return highest;
  }

  // Few enough to draw.
  std::vector<Stretch> points() const {
    const std::size_t step = (times.size() + most_load_points - 1) / most_load_points;
    std::vector<Stretch> stretches;
    for (std::size_t first = 0; first < times.size(); first += step) {
      stretches.push_back({first, std::min(first + step, times.size())});
    }
    return stretches;
  }

  std::vector<int> numbers;
  Loads fitted;
  Loads held_out;
  std::vector<UnixTime> times;
};

TextTable server_load_table(const ServerHistory& history, const Placement& placement) {
  TextTable table{.headings = {"Server", "Workloads", "Fitted peak", "Fitted overload",
                               "Held-out peak", "Held-out overload"}};
  const std::size_t split = history.fitted.samples();
  const bool is_judged = history.held_out.samples() > 0;
  for (std::size_t server = 0; server < history.numbers.size(); ++server) {
    table.rows.push_back(
        {std::to_string(history.numbers[server]),
         std::to_string(std::ranges::count(placement, history.numbers[server])),
         share_text(history.peak(server, {0, split})),
         share_text(overload_of(history.fitted, server)),
         is_judged ? share_text(history.peak(server, {split, history.times.size()})) : "-",
         is_judged ? share_text(overload_of(history.held_out, server)) : "-"});
  }
  return table;
}

Plot server_load_plot(const ServerHistory& history) {
  Plot plot{
      .title = "Load over time",
      .y_label = "% of a server",
      .lines = {{.name = "mean server"}, {.name = "fullest server"}, {.name = "emptiest server"}}};
  std::vector<double> peaks(history.numbers.size());
  for (const Stretch point : history.points()) {
    for (std::size_t server = 0; server < peaks.size(); ++server) {
      peaks[server] = 100 * history.peak(server, point);
    }
    plot.x.push_back(history.times[point.first]);
    plot.lines[0].values.emplace_back(std::accumulate(peaks.begin(), peaks.end(), 0.0) /
                                      static_cast<double>(peaks.size()));
    plot.lines[1].values.emplace_back(std::ranges::max(peaks));
    plot.lines[2].values.emplace_back(std::ranges::min(peaks));
  }
  return plot;
}

HeatMap server_load_map(const ServerHistory& history) {
  constexpr std::size_t most_servers_drawn = 300;
  HeatMap map{.title = "Each server's load",
              .value_label = "% of the server",
              .x_label = "hour",
              .y_label = "server",
              .y = history.numbers};
  map.y.resize(std::min(map.y.size(), most_servers_drawn));
  const std::vector<Stretch> points = history.points();
  for (const Stretch point : points) {
    map.x.push_back(
        static_cast<int>((history.times[point.first] - history.times.front()) / hour_s));
  }
  for (std::size_t server = 0; server < map.y.size(); ++server) {
    for (const Stretch point : points) {
      map.values.push_back(std::round(100 * history.peak(server, point)));
    }
  }
  return map;
}

Plot threshold_plot(const PackResults& results) {
  Plot plot{.title = "Servers against threshold",
            .y_label = "servers",
            .x_label = "correlation threshold",
            .lines = {{.name = "tdacp"}, {.name = "lower bound"}}};
  for (const Trial& trial : results.sweep) {
    plot.x.push_back(*trial.placed.threshold);
    plot.lines[0].values.emplace_back(trial.servers);
    plot.lines[1].values.emplace_back(results.lower_bound);
  }
  return plot;
}

ReportSection methods_section(const PackResults& results) {
  const std::vector<const Trial*> winners = winning_trials(results);
  BarChart chart;
  for (const Trial& trial : results.every_method) {
    const bool is_within = keeps_target(trial, results);
    const Bar::Tone if_within =
        std::ranges::count(winners, &trial) > 0 ? Bar::Tone::best : Bar::Tone::plain;
    chart.bars.push_back({std::string(name_of(trial.method)), static_cast<double>(trial.servers),
                          count_text(trial.servers, "server") + (is_within ? "" : ", overloaded"),
                          is_within ? if_within : Bar::Tone::missed});
  }
  return {.heading = "Every method, from scratch",
          .paragraphs =
              {"Overload is the share of the time in which a server is short of any resource. The "
               "target is for the usage that was fitted, and for the day after it."},
          .charts = {chart},
          .tables = {trials_table(results.every_method)},
          .bullets = {"peak and p95: first fit, with each workload as large as its peak or its "
                      "95th percentile.",
                      "tdacp: workloads whose usage is correlated by no more than the threshold "
                      "are merged, and then packed.",
                      "best-fit: each workload goes to the server that it fills best, given when "
                      "the peaks come.",
                      "soft-peak: load is spread so that no server comes near full, on as many "
                      "servers as the target needs."}};
}

ReportSection validation_section(const Trial& trial) {
  TextTable table{.headings = {"Servers", "Validated overload"}};
  for (const auto& [servers, overload] : trial.placed.validated) {
    table.rows.push_back({std::to_string(servers), share_text(overload)});
  }
  return {
      .heading = "How the count was chosen",
      .paragraphs =
          {"Each third of the fitted window was judged under a placement fitted on the other two. "
           "The count is the least that met the target, plus a margin."},
      .tables = {table}};
}

}  // namespace

ReportPage pack_report(const PackResults& results) {
  ReportPage page{
      .title = "Placement: " + results.name,
      .verdict = winner_sentence(results),
      .verdict_is_good = results.misses.empty() && keeps_target(results.chosen, results),
      .answers = pack_answers(results),
      .sections = {methods_section(results)},
      .time_zone = results.time_zone};
  std::vector<std::string> bullets = results.misses;
  bullets.insert(bullets.end(), results.remarks.begin(), results.remarks.end());
  page.sections.push_back(
      {.heading = "This placement",
       .paragraphs = {fmt::format("No placement on fewer servers than the lower bound of {} is "
                                  "free of overload. {} of the samples have a value.",
                                  results.lower_bound, share_text(results.coverage))},
       .tables = {trials_table({results.chosen})},
       .bullets = bullets});
  if (!results.chosen.placed.validated.empty()) {
    page.sections.push_back(validation_section(results.chosen));
  }

  page.sections.push_back({.heading = "TDACP's threshold",
                           .paragraphs = {reconstruction_note},
                           .tables = {trials_table(results.sweep)},
                           .plots = {threshold_plot(results)}});
  const ServerHistory history(results);
  page.sections.push_back({.heading = "Each server's load",
                           .tables = {server_load_table(history, results.chosen.placed.placement)},
                           .plots = {server_load_plot(history)},
                           .maps = {server_load_map(history)}});
  return page;
}

}  // namespace edgewise::packing
