#include <fmt/format.h>

#include <set>

#include "io/number_text.h"
#include "outputs/findings/findings.h"
#include "outputs/findings/method_meanings.h"
#include "outputs/report/sections.h"
#include "studies/training/outputs.h"

namespace edgewise {
namespace {

std::string figure_or_dash(std::optional<double> value, double factor, int decimals,
                           std::string_view unit = "") {
  return value ? fixed_text(*value * factor, decimals).append(unit) : "-";
}

TextTable training_table(const TrainingStudy& study) {
  TextTable table{.headings = {"Method", "Seed", "Reward", "Latency", "Within", "Loss", "Target",
                               "CPU", "Pod-hours", "Starts", "SLO"}};
  for (const TrainingRow& row : study.rows) {
    const SteeredScore& held_out = row.held_out;
    const TenantScore& score = held_out.score;
    table.rows.push_back(
        {row.choice.method, row.spec ? std::to_string(row.spec->seed) : "-",
         figure_or_dash(held_out.mean_reward, 1, 3),
         figure_or_dash(score.requests.mean_latency_s(), 1000, 0, "ms"),
         figure_or_dash(score.within, 100, 3, "%"), figure_or_dash(score.loss, 100, 3, "%"),
         figure_or_dash(held_out.target_share, 100, 0, "%"),
         figure_or_dash(held_out.cpu_share, 100, 0, "%"), figure_or_dash(score.pod_hours, 1, 1),
         std::to_string(score.pod_starts), score.slo_met ? "met" : "MISSED"});
  }
  return table;
}

TextTable control_errors_table(const Site& site, const TrainingStudy& study) {
  const auto both_ways = [](const ReplicaError& error) {
    return fmt::format("{:.2f} / {:.2f}", error.surplus, error.shortfall);
  };
  TextTable table{.headings = {"Tenant", "Autocorrelation", "Method", "Latency error",
                               "Estimation error", "Generalisation error"}};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const auto& [autocorrelation, errors] = study.diagnoses[tenant];
    table.rows.push_back({site.tenants[tenant].name, figure_or_dash(autocorrelation.value, 1, 3),
                          study.policy.scale[tenant].method, both_ways(errors.latency),
                          both_ways(errors.estimation), both_ways(errors.generalisation)});
  }
  return table;
}

BarChart pod_hours_chart(const TrainingStudy& study) {
  const std::vector<const TrainingRow*> winners = winning_rows(study);
  BarChart chart{.title = "Pod-hours", .unit = "on the held-out window"};
  for (const TrainingRow& row : study.rows) {
    if (!row.spec || &row == &study.rows[study.best]) {
      const TenantScore& score = row.held_out.score;
      const Bar::Tone if_met =
          std::ranges::count(winners, &row) > 0 ? Bar::Tone::best : Bar::Tone::plain;
      chart.bars.push_back(
          {row_name(row), score.pod_hours,
           fmt::format("{:.1f}, SLO {}", score.pod_hours, score.slo_met ? "met" : "missed"),
           score.slo_met ? if_met : Bar::Tone::missed});
    }
  }
  return chart;
}

// The best agent's line beside those of the two HPAs.
Plot steering_plot(const Scenario& scenario, const TrainingStudy& study, Plot plot,
                   std::vector<double> SteeredScore::* series) {
  for (const TrainingRow& row : study.rows) {
    if (!row.spec || &row == &study.rows[study.best]) {
      const std::vector<double>& values = row.held_out.*series;
      plot.lines.push_back({row.choice.method, {values.begin(), values.end()}});
    }
  }
  for (std::size_t minute = 0; minute < plot.lines.front().values.size(); ++minute) {
    plot.x.push_back(scenario.history.start + scenario.held_out.start +
                     minute_s * static_cast<double>(minute));
  }
  plot.steps = true;
  return plot;
}

}  // namespace

std::string training_text(const Scenario& scenario, const TrainingStudy& study) {
  return fmt::format(
      "Tenant {}, held out from {}\n\n{}\nErrors in mean replicas too many / too few; reacting "
      "needs an autocorrelation of {}\n\n{}\n{}\n{}\n",
      scenario.site.tenants[study.tenant].name, describe_window(scenario, scenario.held_out),
      to_text(training_table(study)), Autocorrelation::enough,
      to_text(control_errors_table(scenario.site, study)), training_verdict(study),
      training_answers(study).result);
}

ReportPage training_report(const Scenario& scenario, const TrainingStudy& study) {
  std::set<std::string> methods;
  for (const TrainingRow& row : study.rows) {
    methods.insert(name_and_meaning(scaling_methods(), row.choice.method));
  }
  std::vector<std::string> notes = scenario.warnings;
  notes.push_back(fmt::format("The methods are {}.", fmt::join(methods, "; ")));
  const ReportSection results{
      .heading = "Results",
      .paragraphs = {fmt::format(
          "Agents learnt on {} with the reward \"{}\". Every request from {} was then replayed, "
          "with the tenant alone on the site's servers. Nothing was fitted or chosen on that "
          "window. These are simulated figures.",
          describe_window(scenario, study.fitted), reward_names()[static_cast<int>(study.reward)],
          describe_window(scenario, scenario.held_out))},
      .charts = {pod_hours_chart(study)},
      .tables = {training_table(study)},
      .bullets = notes,
      .plots = {steering_plot(scenario, study, {.title = "Replicas"}, &SteeredScore::replicas),
                steering_plot(scenario, study, {.title = "HPA target", .y_label = "of the request"},
                              &SteeredScore::target_shares)}};
  const ReportSection errors{
      .heading = "Where replicas go wrong",
      .paragraphs = {"Mean replicas too many / too few over the held-out window, against the "
                     "fewest that keep the SLO at each minute's rate. The latency error is that of "
                     "a perfect but late reaction, and the estimation error is what the method "
                     "adds. The generalisation error is how far the mean fitted day is off."},
      .tables = {control_errors_table(scenario.site, study)}};

  ReportPage page{
      .title = fmt::format("edgewise: agents for {} at {}",
                           scenario.site.tenants[study.tenant].name, scenario.site.name),
      .verdict = training_verdict(study),
      .verdict_is_good = study.rows[study.best].held_out.score.slo_met,
      .answers = training_answers(study),
      .sections = {results, autocorrelation_of_demand(scenario), errors},
      .time_zone = scenario.site.timezone};
  std::ranges::move(learning_curve_sections(study), std::back_inserter(page.sections));
  return page;
}

}  // namespace edgewise
