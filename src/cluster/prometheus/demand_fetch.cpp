#include "cluster/prometheus/demand_fetch.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "io/text_file.h"
#include "io/text_table.h"
#include "model/names.h"
#include "readers/demand/demand_file.h"
#include "readers/demand/demand_unit.h"

namespace edgewise {
namespace {

constexpr Seconds default_step_s = 30;
constexpr int archive_version = 1;
constexpr const char* archive_index = "demand/queries.json";

std::string archived_csv(const std::string& tenant) {
  const std::size_t suffix = std::min(tenant.find(replica_history_suffix), tenant.size());
  return fmt::format("demand/{}{}.csv", parse_name(tenant.substr(0, suffix)),
                     suffix < tenant.size() ? replica_history_suffix : "");
}

void drop_gaps_at_the_ends(Series& counts) {
  auto& values = counts.values;
  while (!values.back()) {
    values.pop_back();
  }
  const auto first =
      std::ranges::find_if(values, [](const auto& count) { return count.has_value(); });
  counts.start += counts.interval_s * static_cast<double>(first - values.begin());
  values.erase(values.begin(), first);
}

void divide_values(std::vector<LabelledSeries>& series, double divisor) {
  for (LabelledSeries& one : series) {
    for (std::optional<double>& value : one.values) {
      value = value ? std::optional(*value / divisor) : std::nullopt;
    }
  }
}

// The requests in each step of the query's range, from its first sample to its last. Throws
// ValueError if there is none.
DemandReading fetch_demand(Prometheus& prometheus, const DemandQuery& query, UnixTime now) {
  DemandOptions options = query.options;
  const Seconds step_s = options.interval_s.value_or(default_step_s);
  options.interval_s = step_s;
  QueryRange range = range_before(query.end.value_or(now), query.history_s, step_s);
  const std::string span = fmt::format("from {} to {}", format_timestamp(range.first - step_s),
                                       format_timestamp(range.last));
  const UnixTime start = range.first - step_s;
  const std::optional<Seconds> period_s = period_of_query(query.query);
  if (period_s && options.unit != DemandUnit::counter) {
    options.unit = DemandUnit::rate;
  }
  const auto unit = options.unit ? options.unit : unit_of_query(query.query);
  options.unit = unit.value_or(DemandUnit::rate);
  // The first step of a counter needs the sample before it.
  range.first = unit == DemandUnit::counter ? start : range.first;
  auto series = prometheus.range(query.query, range);
  if (period_s && unit == DemandUnit::rate) {
    divide_values(series, *period_s);
  }
  const std::string why = prometheus.take_why_partial();
  std::erase_if(series, [](const LabelledSeries& one) {
    return std::ranges::none_of(one.values, [](const auto& value) { return value.has_value(); });
  });
  if (series.empty() && !why.empty()) {
    throw ValueError(fmt::format("tenant {} has no data {}, but the answer is partial: {}",
                                 query.tenant, span, why));
  }
  if (series.empty()) {
    throw ValueError(fmt::format(
        "tenant {} has no data {} for the query {}, which is not the same as no demand; check its "
        "metric and labels",
        query.tenant, span, on_one_line(query.query)));
  }
  DemandReading reading = read_prometheus_series(series, options);
  if (!why.empty()) {
    reading.notes.push_back(partial_history_note(why));
  }
  if (!unit) {
    reading.notes.emplace_back(
        "the query is taken to give requests a second; set `unit` to rate, count or counter");
  }
  Series& counts = reading.counts;
  drop_gaps_at_the_ends(counts);
  constexpr Seconds slack_s = 10 * minute_s;
  if (counts.start > start + slack_s || counts.end() < range.last - slack_s) {
    reading.notes.push_back(fmt::format("Prometheus was asked {}, but has data only from {} to {}",
                                        span, format_timestamp(counts.start),
                                        format_timestamp(counts.end())));
  }
  return reading;
}

}  // namespace

DemandReading DemandArchive::answer(const std::optional<PrometheusSettings>& settings,
                                    const DemandQuery& query) {
  if (!offline_ && !settings) {
    throw ValueError("it needs a server to ask; add `prometheus: {url: http://localhost:9090}`");
  }
  if (!offline_ && !prometheus_) {
    prometheus_.emplace(*settings);
  }
  DemandReading reading = offline_ ? saved_answer(query) : fetch_demand(*prometheus_, query, now_);
  answers_[query.tenant] = {query.query, reading};
  return reading;
}

DemandReading DemandArchive::saved_answer(const DemandQuery& query) const {
  const std::filesystem::path index_file = *offline_ / archive_index;
  try {
    const Json index = parse_json(read_text(index_file, 16));
    integer_at(index, "version", 1, archive_version);
    const Json& saved = value_at(value_at(index, "tenants"), query.tenant.c_str());
    if (value_at(saved, "query") != query.query) {
      throw ValueError("it was saved for another query");
    }
    DemandReading reading =
        read_demand(*offline_ / archived_csv(query.tenant), {.unit = DemandUnit::count});
    reading.notes.clear();
    for (const Json& note : value_at(saved, "warnings")) {
      reading.notes.push_back(note.is_string() ? on_one_line(note.get<std::string>()) : "");
    }
    return reading;
  } catch (const ValueError& error) {
    throw ValueError(
        fmt::format("{}: {}; run without --offline", index_file.string(), error.what()));
  }
}

std::map<std::string, std::string> DemandArchive::files() const {
  std::map<std::string, std::string> files;
  Json tenants;
  for (const auto& [tenant, answer] : answers_) {
    const Series& counts = answer.reading.counts;
    files[archived_csv(tenant)] = demand_csv(counts);
    tenants[tenant] = {{"query", answer.query},
                       {"start", format_timestamp(counts.start)},
                       {"end", format_timestamp(counts.end())},
                       {"intervals", counts.values.size()},
                       {"gaps", std::ranges::count(counts.values, std::optional<double>())},
                       {"warnings", answer.reading.notes}};
  }
  if (!files.empty()) {
    files[archive_index] = json_text({{"version", archive_version}, {"tenants", tenants}});
  }
  return files;
}

}  // namespace edgewise
