#include "survey/metrics/lookback.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text_table.h"

#include "model/demand.h"

namespace edgewise {

// A replay does not score the hour with which a window starts. A history too short to replay gives
// up less.
SurveyWindows windows_of(const Lookback& history, const Holdout& holdout) {
  const Seconds held_out_s =
      std::ceil(holdout.start ? std::max(0.0, history.end - *holdout.start)
                              : holdout.share * history.length_s + holdout.length_s);
  const Seconds warm_up_s = hour_s * std::min(1.0, history.length_s / day_s);
  const Seconds fitted_s =
      std::max(use_step_s, std::ceil(history.length_s - held_out_s - 2 * warm_up_s));
  return {.fitted = {history.end - held_out_s - warm_up_s, fitted_s},
          .held_out = {history.end, held_out_s}};
}

Lookback overlap_of(const Lookback& one, const Lookback& other) {
  const UnixTime end = std::min(one.end, other.end);
  return {end, end - std::max(one.start(), other.start())};
}

QueryRange range_of(const Lookback& lookback, Seconds step_s) {
  return range_before(lookback.end, lookback.length_s, step_s);
}

QueryRange coarse_range_of(const Lookback& lookback) {
  constexpr double probes = 200;
  const Seconds step_s = std::ceil(lookback.length_s / probes / minute_s) * minute_s;
  const UnixTime last = std::floor(lookback.end);
  return {last - step_s * std::max(0.0, std::floor(lookback.length_s / step_s - 1)), last, step_s};
}

bool has_data(Prometheus& prometheus, const std::string& query, const Lookback& lookback) {
  return !prometheus.range(query, coarse_range_of(lookback)).empty();
}

std::optional<Lookback> span_with_data(Prometheus& prometheus, const std::string& query,
                                       const Lookback& lookback) {
  UnixTime first = never;
  UnixTime last = -never;
  for (const LabelledSeries& series : prometheus.range(query, range_of(lookback))) {
    if (const ValuesByTime values = values_by_time(series); !values.empty()) {
      first = std::min(first, values.begin()->first);
      last = std::max(last, values.rbegin()->first);
    }
  }
  return first <= last ? std::optional(Lookback{last, last - first + use_step_s}) : std::nullopt;
}

ValuesByTime values_by_time(const LabelledSeries& series) {
  ValuesByTime values;
  for (std::size_t at = 0; at < series.times.size(); ++at) {
    if (series.values[at]) {
      values[series.times[at]] = *series.values[at];
    }
  }
  return values;
}

ValuesByTime fetch_one(Prometheus& prometheus, const std::string& query, const Lookback& lookback) {
  const auto all = prometheus.range(query, range_of(lookback));
  if (all.size() > 1) {
    throw ValueError(fmt::format("the query {} gives {} series; put sum(...) around it",
                                 on_one_line(query), all.size()));
  }
  return all.empty() ? ValuesByTime() : values_by_time(all.front());
}

ValuesByTime fetch_needed(Prometheus& prometheus, const std::string& query,
                          const Lookback& lookback) {
  ValuesByTime values = fetch_one(prometheus, query, lookback);
  if (values.empty()) {
    throw ValueError(fmt::format("Prometheus has no data from {} to {} for the query {}",
                                 format_timestamp(lookback.end - lookback.length_s),
                                 format_timestamp(lookback.end), on_one_line(query)));
  }
  return values;
}

std::optional<double> fetch_mean(Prometheus& prometheus, const std::string& query,
                                 const Lookback& lookback) {
  const ValuesByTime values = fetch_one(prometheus, query, lookback);
  double sum = 0;
  for (const auto& [time, value] : values) {
    sum += value;
  }
  return values.empty() ? std::nullopt : std::optional(sum / static_cast<double>(values.size()));
}

std::optional<double> fetch_quantile(Prometheus& prometheus, const std::string& query,
                                     const Lookback& lookback, double quantile) {
  // A series for each pod would otherwise make a reply past the limit.
  constexpr double most_steps = 2500;
  const Seconds step_s = use_step_s * std::ceil(lookback.length_s / use_step_s / most_steps);
  std::vector<double> samples;
  for (const LabelledSeries& series : prometheus.range(query, range_of(lookback, step_s))) {
    for (const auto& [time, value] : values_by_time(series)) {
      samples.push_back(value);
    }
  }
  if (samples.empty()) {
    return std::nullopt;
  }
  const auto at =
      samples.begin() + std::llround(std::ceil(quantile * static_cast<double>(samples.size() - 1)));
  std::ranges::nth_element(samples, at);
  return *at;
}

}  // namespace edgewise
