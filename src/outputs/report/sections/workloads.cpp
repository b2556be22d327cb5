#include <fmt/format.h>

#include <algorithm>

#include "outputs/findings/hosts.h"
#include "outputs/plan/planned_hosts.h"
#include "outputs/report/sections.h"

namespace edgewise {
namespace {

Plot hosted_cores_plot(const Scenario& scenario) {
  constexpr std::size_t most_points = 1000;
  constexpr std::size_t most_lines = 30;
  Plot plot{.title = "The workloads' CPU on each server", .y_label = "cores", .steps = true};
  for (const auto& [server, cores] : scenario.history.hosted_cores) {
    const std::size_t first = cores.interval_at(scenario.held_out.start);
    const std::size_t step = (cores.intervals() - first + most_points - 1) / most_points;
    PlotLine& line = plot.lines.emplace_back(PlotLine{.name = scenario.site.servers[server].name});
    plot.x.clear();
    for (std::size_t at = first; at < cores.intervals(); ++at) {
      if ((at - first) % step == 0) {
        plot.x.push_back(scenario.history.start + cores.start_of(at));
        line.values.emplace_back(0);
      }
      line.values.back() = std::max(*line.values.back(), cores.rate(at));
    }
    if (plot.lines.size() == most_lines) {
      break;
    }
  }
  return plot;
}

}  // namespace

std::optional<ReportSection> workloads_section(const Scenario& scenario,
                                               const Evaluation& /*evaluation*/) {
  if (scenario.hosting.hosts.empty()) {
    return std::nullopt;
  }
  TextTable names{.headings = {"Host", "Runs"}};
  for (const Host& host : scenario.hosting.hosts) {
    names.rows.push_back({scenario.site.servers[host.server].name,
                          fmt::format("{}", fmt::join(hosted_names(scenario, host), ", "))});
  }
  return ReportSection{.heading = "Workloads",
                       .paragraphs = {hosting_sentence(scenario)},
                       .tables = {hosts_table(scenario), names},
                       .plots = {hosted_cores_plot(scenario)}};
}

}  // namespace edgewise
