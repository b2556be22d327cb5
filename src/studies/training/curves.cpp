
#include <fmt/format.h>

#include <array>

#include "planner/evaluate/confidence.h"
#include "studies/training/outputs.h"

namespace edgewise {
namespace {

struct CurveColumn {
  const char* key;
  const char* title;
  const char* unit;
  learning::Mean (*of)(const CurvePoint& point);
};

constexpr std::array<CurveColumn, 9> curve_columns{{
    {"mean_reward", "Reward", "a step", [](const CurvePoint& at) { return at.reward; }},
    {"training_loss", "Training loss", "", [](const CurvePoint& at) { return at.losses.total; }},
    {"value_loss", "Value loss", "", [](const CurvePoint& at) { return at.losses.value; }},
    {"entropy", "Entropy", "nats", [](const CurvePoint& at) { return at.losses.entropy; }},
    {"mean_target", "HPA target", "of the request",
     [](const CurvePoint& at) { return at.target_share; }},
    {"mean_replicas", "Replicas", "", [](const CurvePoint& at) { return at.replicas; }},
    {"mean_cpu", "CPU use", "of the request", [](const CurvePoint& at) { return at.cpu_share; }},
    {"mean_latency_s", "Latency", "s", [](const CurvePoint& at) { return at.latency_s; }},
    {"multiplier", "Multiplier", "", [](const CurvePoint& at) { return at.multiplier; }},
}};

// Runs of one algorithm share their steps. A point that any of them lacks is left out.
Plot curve_plot(const CurveColumn& column, const std::vector<const TrainingRow*>& runs) {
  Plot plot{.title = column.title, .y_label = column.unit, .x_label = "Step", .lines = {{"mean"}}};
  const bool has_interval = runs.size() > 1;
  if (has_interval) {
    plot.lines.insert(plot.lines.end(), {{"95% interval, low"}, {"95% interval, high"}});
  }
  for (std::size_t point = 0; point < runs.front()->curve.size(); ++point) {
    std::vector<double> values;
    learning::Mean mean;
    for (const TrainingRow* run : runs) {
      if (const auto value = column.of(run->curve[point]).value()) {
        values.push_back(*value);
        mean.add(*value);
      }
    }
    if (values.size() < runs.size()) {
      continue;
    }
    plot.x.push_back(static_cast<double>(runs.front()->curve[point].step));
    plot.lines[0].values.push_back(mean.value());
    if (has_interval) {
      const auto [low, high] = interval_95(values);
      plot.lines[1].values.emplace_back(low);
      plot.lines[2].values.emplace_back(high);
    }
  }
  return plot;
}

}  // namespace

std::string training_csv(const TrainingStudy& study) {
  std::string csv = "algorithm,seed,step";
  for (const CurveColumn& column : curve_columns) {
    csv += fmt::format(",{}", column.key);
  }
  for (const TrainingRow& row : study.rows) {
    for (const CurvePoint& point : row.curve) {
      csv += fmt::format("\n{},{},{}", row.choice.method, row.spec->seed, point.step);
      for (const CurveColumn& column : curve_columns) {
        const std::optional<double> value = column.of(point).value();
        csv += value ? fmt::format(",{:.6g}", *value) : ",";
      }
    }
  }
  return csv + '\n';
}

std::vector<ReportSection> learning_curve_sections(const TrainingStudy& study) {
  std::vector<ReportSection> sections;
  for (const std::string_view algorithm : learning::algorithm_names()) {
    std::vector<const TrainingRow*> runs;
    for (const TrainingRow& row : study.rows) {
      if (row.choice.method == algorithm) {
        runs.push_back(&row);
      }
    }
    if (runs.empty()) {
      continue;
    }
    ReportSection section{
        .heading = fmt::format("How {} learnt", algorithm),
        .paragraphs = {runs.size() > 1 ? fmt::format("While exploring, over {} seeds.", runs.size())
                                       : "While exploring, with one seed; --runs adds intervals."}};
    for (const CurveColumn& column : curve_columns) {
      if (Plot plot = curve_plot(column, runs); !plot.x.empty()) {
        section.plots.push_back(std::move(plot));
      }
    }
    sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace edgewise
