#include "studies/packing/overcommit_outputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/csv_text.h"
#include "io/json_or_null.h"
#include "io/number_text.h"
#include "io/timestamps.h"
#include "outputs/report/report_page.h"
#include "studies/packing/reconstruction_note.h"

namespace edgewise::packing {
namespace {

const char* model_name(PeakModel model) {
  return model == PeakModel::normal ? "normal" : "empirical";
}

bool has_held(const SlicePromise& slice) {
  return slice.held_out_sla.value_or(1) >= slice.sla - 1e-9;
}

std::int64_t extra_of(const WorkloadClass& group, const Promise& promise) {
  return promise.workloads - std::ssize(group.members);
}

TextTable promise_table(const OvercommitStudy& study, bool relaxed) {
  TextTable table{.headings = {"Class", "Workloads", "Extra", "Reservation", "Promised SLA",
                               "Held-out SLA", "Predicted risk", "Held-out risk"}};
  for (const WorkloadClass& group : study.classes) {
    const Promise& promise = relaxed ? *group.relaxed : group.promise;
    table.rows.push_back(
        {std::to_string(table.rows.size() + 1), std::to_string(group.members.size()),
         std::to_string(extra_of(group, promise)), amount_text(promise.reservation),
         share_text(promise.sla), share_text(promise.held_out_sla),
         share_text(promise.predicted_risk), share_text(promise.held_out_risk)});
  }
  const SlicePromise& slice = relaxed ? *study.relaxed : study.slice;
  table.rows.push_back({"all", std::to_string(study.slice.workloads),
                        std::to_string(slice.workloads - study.slice.workloads),
                        amount_text(slice.reserved), share_text(slice.sla),
                        share_text(slice.held_out_sla), share_text(slice.predicted_risk),
                        share_text(slice.held_out_risk)});
  return table;
}

std::string overcommit_verdict(const OvercommitStudy& study) {
  std::string verdict =
      fmt::format("An SLA of {} was promised, and {} held.", share_text(study.slice.sla),
                  share_text(study.slice.held_out_sla));
  if (study.relaxed) {
    verdict += fmt::format(" Relaxing it to {} makes room for {} more workloads; then {} held.",
                           share_text(study.relaxed->sla),
                           study.relaxed->workloads - study.slice.workloads,
                           share_text(study.relaxed->held_out_sla));
  }
  return verdict;
}

std::string overcommit_basis(const OvercommitResults& results) {
  return fmt::format(
      "Method {}, on peaks of {} samples; held out from {} ({}); coverage {}.",
      model_name(results.options.model), results.options.period,
      format_local(results.usage.time_of(results.split), "%a %d %b %Y %H:%M", results.time_zone),
      results.time_zone, share_text(coverage(results.usage.values)));
}

Json promise_json(const Promise& promise) {
  return {
      {"reservation", promise.reservation},
      {"sla",
       {{"predicted", promise.sla},
        {"fitted", promise.fitted_sla},
        {"held_out", json_or_null(promise.held_out_sla)}}},
      {"risk",
       {{"predicted", promise.predicted_risk}, {"held_out", json_or_null(promise.held_out_risk)}}},
      {"workloads", promise.workloads}};
}

Json slice_promise_json(const SlicePromise& slice) {
  return {{"reserved", slice.reserved},
          {"sla", {{"predicted", slice.sla}, {"held_out", json_or_null(slice.held_out_sla)}}},
          {"risk",
           {{"predicted", slice.predicted_risk}, {"held_out", json_or_null(slice.held_out_risk)}}},
          {"workloads", slice.workloads}};
}

Plot sla_by_class_plot(const OvercommitStudy& study) {
  Plot plot{.title = "By class",
            .y_label = "% of peaks past the reservation",
            .x_label = "class",
            .lines = {{.name = "promised"}, {.name = "held out"}}};
  for (const WorkloadClass& group : study.classes) {
    const std::optional<double> held = group.promise.held_out_sla;
    plot.x.push_back(static_cast<double>(plot.x.size() + 1));
    plot.lines[0].values.emplace_back(100 * (1 - group.promise.sla));
    plot.lines[1].values.push_back(held ? std::optional(100 * (1 - *held)) : std::nullopt);
  }
  return plot;
}

Plot sla_by_promise_plot(const OvercommitResults& results) {
  Plot plot{.title = "At other SLAs",
            .y_label = "% of peaks past the reservation",
            .x_label = "promised SLA, %",
            .x = {90, 93, 95, 96, 97, 98, 99, 99.5},
            .lines = {{.name = "promised"}}};
  for (const double percent : plot.x) {
    plot.lines[0].values.emplace_back(100 - percent);
  }
  for (const PeakModel model : {PeakModel::empirical, PeakModel::normal}) {
    PlotLine& line =
        plot.lines.emplace_back(PlotLine{.name = fmt::format("held out, {}", model_name(model))});
    for (const double percent : plot.x) {
      const OvercommitOptions options{
          .model = model,
          .slas = std::vector(results.options.slas.size(), percent / 100),
          .period = results.options.period};
      const auto held = study_overcommit(results.usage, results.split, options).slice.held_out_sla;
      line.values.push_back(held ? std::optional(100 * (1 - *held)) : std::nullopt);
    }
  }
  return plot;
}

// Both models of the peaks, at the SLAs that were asked for. One that keeps its promise beats one
// that does not, and then the smaller reservation wins.
std::string model_comparison(const OvercommitResults& results) {
  constexpr double tolerance = 0.005;
  OvercommitOptions options = results.options;
  options.model = options.model == PeakModel::normal ? PeakModel::empirical : PeakModel::normal;
  const SlicePromise other = study_overcommit(results.usage, results.split, options).slice;
  const SlicePromise& own = results.study.slice;
  const char* own_name = model_name(results.options.model);
  const char* other_name = model_name(options.model);
  if (has_held(own) != has_held(other)) {
    return fmt::format("The {} model of the peaks wins: the {} one delivers only {}.",
                       has_held(own) ? own_name : other_name, has_held(own) ? other_name : own_name,
                       share_text((has_held(own) ? other : own).held_out_sla));
  }
  if (!has_held(own)) {
    return fmt::format("The {} model of the peaks misses too, with {}.", other_name,
                       share_text(other.held_out_sla));
  }
  if (is_tie(own.reserved, other.reserved, tolerance)) {
    return "The empirical and normal models of the peaks tie.";
  }
  const auto [less, more] = std::minmax(own.reserved, other.reserved);
  const bool is_less = own.reserved < other.reserved;
  return fmt::format("The {} model of the peaks wins: it keeps the SLA with {} than the {} one.",
                     is_less ? own_name : other_name, margin_text(less, more),
                     is_less ? other_name : own_name);
}

Answers overcommit_answers(const OvercommitResults& results) {
  const SlicePromise& slice = results.study.slice;
  double peaks = 0;
  for (std::size_t workload = 0; workload < results.usage.workloads(); ++workload) {
    peaks += known_peak(results.usage.of(workload, {0, results.split}));
  }
  const bool held = promises_held(results.study);
  const bool saves = slice.reserved < 0.995 * peaks;
  const char* next_step =
      "Set each workload's request from `reservations.csv`; `edgewise pack` then places them.";
  if (!held) {
    next_step =
        "Do not use these reservations. Ask for a higher `--sla` than you need, or try the other "
        "`--method`; the last plot shows what each delivers.";
  } else if (!saves) {
    next_step =
        "These reservations save nothing. Fit them closer to the workloads with more `--classes`, "
        "or lower `--sla`.";
  }
  const char* missed = has_held(slice) ? "The relaxed SLA" : "The SLA";
  return {
      .result = fmt::format(
          "The {} model reserves {} in all, {} the {} of every workload's own peak. {}",
          model_name(results.options.model), amount_text(slice.reserved),
          saves ? margin_text(slice.reserved, peaks) + " than" : "which is no less than",
          amount_text(peaks), model_comparison(results)),
      .safety = fmt::format("{} on held-out usage. In {} of its periods, more than a tenth of a "
                            "class passed the reservation at once.",
                            held ? "Yes. Each SLA held" : fmt::format("No. {} was missed", missed),
                            share_text(slice.held_out_risk)),
      .next_step = next_step};
}

ReportPage overcommit_report(const OvercommitResults& results) {
  const OvercommitStudy& study = results.study;
  ReportPage page{.title = "Overcommit: " + results.name,
                  .verdict = overcommit_verdict(study),
                  .verdict_is_good = promises_held(study),
                  .answers = overcommit_answers(results)};
  page.sections.push_back(
      {.heading = "Reservations",
       .paragraphs =
           {overcommit_basis(results),
            "Workloads with like peaks form a class, and all get the same reservation. The SLA is "
            "the share of peaks within the reservation. The risk is the chance that "
            "more than a tenth of a class pass it in one period; the prediction takes workloads as "
            "independent.",
            reconstruction_note},
       .tables = {promise_table(study, false)}});
  if (study.relaxed) {
    page.sections.push_back(
        {.heading = "With the SLA relaxed", .tables = {promise_table(study, true)}});
  }
  page.sections.push_back({.heading = "Promised against delivered",
                           .plots = {sla_by_class_plot(study), sla_by_promise_plot(results)}});
  return page;
}

std::string classes_csv(const OvercommitStudy& study) {
  std::string csv =
      "class,relaxed,workloads,extra,reservation,promised_sla,fitted_sla,held_out_sla,"
      "predicted_risk,held_out_risk\n";
  for (std::size_t index = 0; index < study.classes.size(); ++index) {
    const WorkloadClass& group = study.classes[index];
    const auto add_row = [&](const Promise& promise, bool relaxed) {
      csv += fmt::format("{},{},{},{},{},{},{},{},{},{}\n", index + 1, relaxed,
                         group.members.size(), extra_of(group, promise),
                         csv_number_cell(promise.reservation), csv_number_cell(promise.sla),
                         csv_number_cell(promise.fitted_sla), csv_number_cell(promise.held_out_sla),
                         csv_number_cell(promise.predicted_risk),
                         csv_number_cell(promise.held_out_risk));
    };
    add_row(group.promise, false);
    if (group.relaxed) {
      add_row(*group.relaxed, true);
    }
  }
  return csv;
}

std::string reservations_csv(const OvercommitResults& results) {
  std::string csv = "workload,class,reservation,relaxed_reservation\n";
  for (std::size_t index = 0; index < results.study.classes.size(); ++index) {
    const WorkloadClass& group = results.study.classes[index];
    for (const std::size_t member : group.members) {
      csv += fmt::format("{},{},{},{}\n", csv_text_cell(results.usage.names[member]), index + 1,
                         csv_number_cell(group.promise.reservation),
                         group.relaxed ? csv_number_cell(group.relaxed->reservation) : "");
    }
  }
  return csv;
}

std::string overcommit_text(const OvercommitResults& results) {
  const OvercommitStudy& study = results.study;
  const std::string relaxed =
      study.relaxed ? "Relaxed:\n" + to_text(promise_table(study, true)) + "\n" : "";
  return fmt::format("{}\n{}{}\n{}\n", to_text(promise_table(study, false)), relaxed,
                     overcommit_basis(results), overcommit_verdict(study));
}

Json overcommit_json(const OvercommitResults& results) {
  const OvercommitStudy& study = results.study;
  Json classes = Json::array();
  for (const WorkloadClass& group : study.classes) {
    Json& row = classes.emplace_back(promise_json(group.promise));
    row["mean_peak"] = group.mean_peak;
    if (group.relaxed) {
      row["relaxed"] = promise_json(*group.relaxed);
      row["relaxed"]["extra"] = extra_of(group, *group.relaxed);
    }
    Json& members = row["members"];
    for (const std::size_t member : group.members) {
      members.push_back(results.usage.names[member]);
    }
  }
  Json slice = slice_promise_json(study.slice);
  if (study.relaxed) {
    slice["relaxed"] = slice_promise_json(*study.relaxed);
    slice["relaxed"]["extra"] = study.relaxed->workloads - study.slice.workloads;
  }
  return {{"version", 1},
          {"method", model_name(results.options.model)},
          {"held_out_from", format_timestamp(results.usage.time_of(results.split))},
          {"coverage", coverage(results.usage.values)},
          {"sla_held", promises_held(study)},
          {"slice", slice},
          {"classes", classes}};
}

OutputFiles overcommit_files(const OvercommitResults& results) {
  return {{"classes.csv", classes_csv(results.study)},
          {"reservations.csv", reservations_csv(results)},
          {"report.html", to_html(overcommit_report(results))}};
}

}  // namespace

bool promises_held(const OvercommitStudy& study) {
  return has_held(study.slice) && (!study.relaxed || has_held(*study.relaxed));
}

CommandOutputs overcommit_outputs(const OvercommitResults& results) {
  return {overcommit_text(results), overcommit_json(results),
          [&] { return overcommit_files(results); }};
}

}  // namespace edgewise::packing
