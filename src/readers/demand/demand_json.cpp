#include "readers/demand/demand_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text_table.h"
#include "model/spelling.h"
#include "readers/demand/demand_samples.h"
#include "readers/demand/series_choice.h"

namespace edgewise {
namespace {

std::optional<double> sample_value(const Json& json) {
  if (json.is_null()) {
    return std::nullopt;
  }
  if (json.is_number()) {
    return json.get<double>();
  }
  const auto& text = json.get_ref<const std::string&>();
  if (text == "NaN" || text == "+Inf" || text == "-Inf") {
    return std::nullopt;
  }
  try {
    return parse_number(text);
  } catch (const ValueError&) {
    throw ValueError(fmt::format("the sample '{}' is no number; correct it", excerpt(text)));
  }
}

void add_sample(LabelledSeries& series, const Json& time, const Json& value) {
  constexpr UnixTime far_future = 7e9;
  const UnixTime instant =
      time.is_string() ? parse_timestamp(time.get<std::string>(), "UTC") : time.get<double>();
  if (instant < 0 || instant > far_future) {
    throw ValueError(fmt::format("the time {} is not in Unix seconds; correct it", instant));
  }
  series.times.push_back(instant);
  series.values.push_back(sample_value(value));
}

std::vector<LabelledSeries> series_from_cloudwatch(const Json& json) {
  std::vector<LabelledSeries> all;
  if (json.contains("Datapoints")) {
    LabelledSeries& series = all.emplace_back();
    series.labels = {{"__name__", "Sum"}, {"label", json.value("Label", "")}};
    for (const Json& point : json["Datapoints"]) {
      if (!point.contains("Sum")) {
        throw ValueError("a data point has no Sum; ask CloudWatch for `--statistics Sum`");
      }
      add_sample(series, point.at("Timestamp"), point["Sum"]);
    }
    return all;
  }
  for (const Json& result : json["MetricDataResults"]) {
    LabelledSeries& series = all.emplace_back();
    series.labels = {{"__name__", result.value("Label", "")}, {"id", result.value("Id", "")}};
    for (std::size_t at = 0; at < result.at("Timestamps").size(); ++at) {
      add_sample(series, result["Timestamps"].at(at), result.at("Values").at(at));
    }
  }
  return all;
}

DemandReading read_labelled_series(const std::vector<LabelledSeries>& all, bool times_are_ends,
                                   const DemandOptions& options) {
  if (all.empty()) {
    throw ValueError("it holds no series, which is not the same as no demand; check the query");
  }
  SeriesChoice choice;
  for (const LabelledSeries& series : all) {
    std::vector<std::string>& own = choice.names.emplace_back(1, series.name());
    for (const auto& [label, value] : series.labels) {
      own.insert(own.end(), {value, fmt::format("{}={}", label, value)});
    }
  }
  const auto longest =
      std::ranges::max_element(all, {}, [](const auto& series) { return series.times.size(); });
  const auto usual_step_s = commonest_step(longest->times);
  return choice.read(options.column, [&](std::size_t index) {
    const LabelledSeries& series = all[index];
    const auto fault = [&](std::size_t at, std::string_view remedy) -> InputError {
      throw ValueError(fmt::format("{} at {}: {}", excerpt(series.name()),
                                   format_timestamp(series.times[at]), remedy));
    };
    std::vector<double> values(series.values.size());
    std::ranges::transform(series.values, values.begin(),
                           [](const auto& value) { return value.value_or(std::nan("")); });
    return counts_of({.name = series.name(),
                      .times = series.times,
                      .values = std::move(values),
                      .usual_step_s = usual_step_s,
                      .times_are_ends = times_are_ends,
                      .time_fault = fault,
                      .value_fault = fault},
                     options);
  });
}

}  // namespace

std::string LabelledSeries::name() const {
  std::string metric;
  std::vector<std::string> pairs;
  for (const auto& [label, value] : labels) {
    if (label == "__name__") {
      metric = value;
    } else {
      pairs.push_back(fmt::format("{}=\"{}\"", label, value));
    }
  }
  return fmt::format("{}{{{}}}", metric, fmt::join(pairs, ","));
}

std::vector<LabelledSeries> series_in_prometheus_reply(const Json& reply) try {
  if (reply.value("status", "") == "error") {
    throw ValueError(
        fmt::format("Prometheus reports an error: {}", excerpt(reply.value("error", ""))));
  }
  std::vector<LabelledSeries> all;
  for (const Json& result : reply.at("data").at("result")) {
    LabelledSeries& series = all.emplace_back();
    for (const auto& [label, value] : result.at("metric").items()) {
      series.labels[label] = value.get<std::string>();
    }
    if (result.contains("value")) {
      add_sample(series, result["value"].at(0), result["value"].at(1));
      continue;
    }
    for (const Json& sample : result.at("values")) {
      add_sample(series, sample.at(0), sample.at(1));
    }
  }
  return all;
} catch (const Json::exception&) {
  throw ValueError(
      "not the JSON of Prometheus' /api/v1/query_range or of CloudWatch; give their whole reply");
}

std::string why_partial(const Json& reply) {
  std::vector<std::string> reasons;
  for (const Json& warning : part_of(reply, "warnings")) {
    const std::string text = warning.is_string() ? warning.get<std::string>() : "";
    // PromQL's remarks on a query come among the warnings, as does the count of those left out.
    if (!text.empty() && !text.starts_with("PromQL info") && !text.starts_with("PromQL warning") &&
        !text.ends_with(" annotations omitted")) {
      reasons.push_back(text);
    }
  }
  // VictoriaMetrics has a flag for it.
  if (reasons.empty() && part_of(reply, "isPartial") == true) {
    return "isPartial is set";
  }
  return fmt::format("{}", fmt::join(reasons, "; "));
}

std::string partial_history_note(const std::string& why) {
  constexpr std::size_t longest = 300;
  return fmt::format("the history is partial, so demand may be too low: Prometheus warns: {}",
                     on_one_line(why.substr(0, longest)));
}

DemandReading read_prometheus_series(const std::vector<LabelledSeries>& series,
                                     const DemandOptions& options) {
  DemandReading reading = read_labelled_series(series, true, options);
  reading.format = "Prometheus";
  return reading;
}

DemandReading read_demand_json(const Json& json, const DemandOptions& options) try {
  if (!json.contains("Datapoints") && !json.contains("MetricDataResults")) {
    DemandReading reading = read_prometheus_series(series_in_prometheus_reply(json), options);
    if (const std::string why = why_partial(json); !why.empty()) {
      reading.notes.push_back(partial_history_note(why));
    }
    return reading;
  }
  DemandReading reading = read_labelled_series(series_from_cloudwatch(json), false, options);
  reading.format = "CloudWatch";
  return reading;
} catch (const Json::exception&) {
  throw ValueError("not the JSON that CloudWatch writes; give its whole reply");
}

}  // namespace edgewise
