#include <algorithm>
#include <cmath>
#include <functional>

#include "outputs/findings/findings.h"
#include "outputs/findings/servers_on.h"
#include "outputs/report/sections.h"

namespace edgewise {
namespace {

// The window in equal steps of whole minutes, few enough to keep the report small.
class PlotSteps {
 public:
  PlotSteps(const Scenario& scenario, const Recording& recording)
      : recording_(&recording),
        origin_(scenario.history.start),
        first_(recording.minute_at(scenario.held_out.start)) {
    constexpr std::size_t most_points = 50'000;
    const std::size_t lines = std::max<std::size_t>(scenario.site.tenants.size(), 6);
    minutes_a_step_ = 1 + (recording.minutes() - first_) * lines / most_points;
  }

  Plot plot(std::string title, std::string unit) const {
    Plot plot{.title = std::move(title), .y_label = std::move(unit), .steps = true};
    for (std::size_t minute = first_; minute < recording_->minutes(); minute += minutes_a_step_) {
      plot.x.push_back(origin_ + recording_->start_of(minute));
    }
    return plot;
  }

  // Each step's mean over time of a rate, which some minutes may lack.
  PlotLine line(std::string name,
                const std::function<std::optional<double>(std::size_t)>& rate_in) const {
    PlotLine line{.name = std::move(name)};
    for (std::size_t from = first_; from < recording_->minutes(); from += minutes_a_step_) {
      double sum = 0;
      int known = 0;
      for (std::size_t minute = from;
           minute < std::min(from + minutes_a_step_, recording_->minutes()); ++minute) {
        const auto rate = rate_in(minute);
        sum += rate.value_or(0);
        known += rate ? 1 : 0;
      }
      line.values.push_back(known > 0 ? std::optional(sum / known) : std::nullopt);
    }
    return line;
  }

 private:
  const Recording* recording_;
  UnixTime origin_;
  std::size_t first_;
  std::size_t minutes_a_step_ = 1;
};

std::vector<PlotBand> server_bands(const Scenario& scenario, const Recording& recording) {
  std::vector<PlotBand> bands;
  bands.reserve(scenario.site.servers.size());
  for (const Server& server : scenario.site.servers) {
    bands.push_back({server.name});
  }
  const UnixTime origin = scenario.history.start;
  for (const auto& [time, server, state] : recording.server_events) {
    std::vector<PlotBand::Span>& spans = bands[server].spans;
    const UnixTime from = std::round(origin + time);
    if (!spans.empty()) {
      spans.back().to = from;
    }
    spans.push_back({from, origin + recording.end, static_cast<std::size_t>(state)});
  }
  return bands;
}

}  // namespace

std::optional<ReportSection> over_time_section(const Scenario& scenario,
                                               const Evaluation& evaluation) {
  const Recording& recording = evaluation.verdict().recording;
  const PlotSteps steps(scenario, recording);

  Plot demand = steps.plot("Demand", "requests a second");
  Plot replicas = steps.plot("Replicas", "asked for");
  Plot misses = steps.plot("Late or lost", "requests a second");
  for (std::size_t tenant = 0; tenant < recording.tenants.size(); ++tenant) {
    const std::string& name = scenario.site.tenants[tenant].name;
    const std::vector<TenantMinute>& minutes = recording.tenants[tenant];
    const auto a_second = [&](std::size_t minute, double count) -> std::optional<double> {
      const Seconds from = recording.start_of(minute);
      const Seconds length_s = recording.length_of(minute);
      const bool is_known = scenario.history.demand[tenant].is_known_between(from, from + length_s);
      return is_known ? std::optional(count / length_s) : std::nullopt;
    };
    demand.lines.push_back(steps.line(
        name, [&](std::size_t at) { return a_second(at, minutes[at].requests.offered); }));
    replicas.lines.push_back(
        steps.line(name, [&](std::size_t at) { return minutes[at].replicas; }));
    misses.lines.push_back(steps.line(name, [&](std::size_t at) {
      return a_second(at, minutes[at].requests.late + minutes[at].requests.lost);
    }));
  }

  Plot servers = steps.plot("Each server", "");
  servers.bands = server_bands(scenario, recording);
  servers.band_states = {"on", "booting", "off"};
  Plot count = steps.plot("Servers on", "or booting");
  Plot power = steps.plot("Power", "watts");
  for (const Result& result : evaluation.results) {
    if (&result != &evaluation.results.front() && &result != &evaluation.verdict()) {
      continue;
    }
    const std::string name = policy_title(result.key);
    count.lines.push_back(
        steps.line(name, [&](std::size_t at) { return servers_on_in(result.recording, at); }));
    power.lines.push_back(steps.line(name, [&](std::size_t at) {
      return result.recording.site[at].joules / recording.length_of(at);
    }));
  }
  ReportSection section{.heading = "Over time",
                        .paragraphs = {"Point at a plot to read it. Drag across one, or pinch it, "
                                       "to zoom them all; double-click to go back."},
                        .plots = {count, servers, power}};
  if (!scenario.site.tenants.empty()) {
    section.plots.insert(section.plots.begin(), {demand, replicas, misses});
  }
  return section;
}

}  // namespace edgewise
