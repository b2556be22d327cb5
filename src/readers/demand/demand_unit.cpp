#include "readers/demand/demand_unit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/spelling.h"
#include "readers/table/headings.h"

namespace edgewise {
namespace {

std::optional<Seconds> period_in(std::string_view name) {
  const HeadingWords words(name);
  const std::initializer_list<std::pair<Seconds, std::vector<const char*>>> periods = {
      {1, {"per s", "per sec", "per second", "rps", "qps", "tps", "cps", "ops", "reqps"}},
      {minute_s, {"per m", "per min", "per minute", "rpm", "qpm", "cpm", "opm"}},
      {hour_s, {"per h", "per hr", "per hour", "rph"}},
      {day_s, {"per d", "per day"}}};
  for (const auto& [period_s, spellings] : periods) {
    for (const char* spelling : spellings) {
      if (words.has(spelling)) {
        return period_s;
      }
    }
  }
  return std::nullopt;
}

bool has_fractions(const Samples& samples) {
  return std::ranges::any_of(samples.values, [](const std::optional<double>& value) {
    return value && std::abs(*value - std::round(*value)) > 1e-6;
  });
}

// A counter only rises, apart from a reset now and then. The rows may be newest first.
bool looks_like_a_counter(const Samples& samples) {
  int rises = 0;
  int falls = 0;
  for (std::size_t row = 1; row < samples.values.size(); ++row) {
    if (samples.values[row - 1] && samples.values[row]) {
      const double change = (*samples.values[row] - *samples.values[row - 1]) *
                            (samples.times[row] - samples.times[row - 1]);
      rises += change > 0 ? 1 : 0;
      falls += change < 0 ? 1 : 0;
    }
  }
  return rises > 1 && rises > 10 * falls;
}

std::optional<ValueMeaning> meaning_of_cells(const Samples& samples,
                                             std::optional<DemandUnit> given) {
  if (samples.cell_unit.empty()) {
    return std::nullopt;
  }
  const auto meaning = meaning_of_name(samples.cell_unit);
  if (!meaning && !given) {
    throw ValueError(
        fmt::format("'{}' is in '{}', which is no unit of demand; choose another "
                    "`column`, or set `unit`",
                    excerpt(samples.name), excerpt(samples.cell_unit)));
  }
  if (meaning && meaning->unit == DemandUnit::rate && given && given != DemandUnit::rate) {
    throw ValueError(fmt::format("'{}' is in '{}', which is a rate; remove `unit`",
                                 excerpt(samples.name), excerpt(samples.cell_unit)));
  }
  return meaning;
}

void warn_if_not_like_counts(const Samples& samples, std::vector<std::string>& notes) {
  constexpr std::size_t enough_to_doubt = 20;
  const std::string taken =
      fmt::format("'{}' is taken as a count for each interval", excerpt(samples.name));
  if (samples.values.size() >= enough_to_doubt && looks_like_a_counter(samples)) {
    notes.push_back(taken +
                    ", but it keeps rising; if it is a running total, set `unit` to counter");
  } else if (has_fractions(samples)) {
    notes.push_back(taken + ", but it has fractions; set `unit` to rate or count");
  }
}

}  // namespace

std::optional<ValueMeaning> meaning_of_name(std::string_view name) {
  // A label's value, such as the path /s, says nothing about the unit.
  const std::string_view metric = name.substr(0, name.find('{'));
  const HeadingWords words(metric);
  if (const auto period_s = period_in(metric)) {
    return ValueMeaning{DemandUnit::rate, *period_s};
  }
  if (words.has("rate") || words.has("irate") || words.has("throughput")) {
    return ValueMeaning{DemandUnit::rate};
  }
  if (words.has("increase")) {
    return std::nullopt;  // over a window that need not be the interval
  }
  const std::string key = heading_key(metric);
  if (metric.ends_with("_total") || words.has("cumulative") || words.has("counter") ||
      key == "totalrequestcount") {
    return ValueMeaning{DemandUnit::counter};
  }
  for (const std::string_view count : {"requests", "request", "req", "reqs", "requestcount",
                                       "requestcountsum", "count", "hits", "invocations", "sum"}) {
    if (key == count) {
      return ValueMeaning{DemandUnit::count};
    }
  }
  return std::nullopt;
}

std::optional<DemandUnit> unit_of_query(std::string_view query) {
  const auto holds = [&](std::string_view text) {
    return query.find(text) != std::string_view::npos;
  };
  // By convention, a recording rule's name ends with what it did: job:requests:rate5m.
  if (holds("rate(") || holds("rate (") || holds(":rate") || holds(":irate") ||
      holds(":sum_rate")) {
    return DemandUnit::rate;
  }
  if (holds("increase")) {
    throw ValueError(
        "ambiguous: does it give a count for each step, or a rate a second? Use rate(), or set "
        "`unit`");
  }
  if (holds("_total")) {
    return DemandUnit::counter;
  }
  return period_in(query.substr(0, query.find('{'))) ? std::optional(DemandUnit::rate)
                                                     : std::nullopt;
}

ValueMeaning meaning_of(const Samples& samples, std::optional<DemandUnit> given,
                        std::vector<std::string>& notes) {
  auto named = meaning_of_cells(samples, given);
  named = named ? named : meaning_of_name(samples.name);
  if (given == DemandUnit::request) {
    throw ValueError("it holds series, not a row a request; set `unit` to count, rate or counter");
  }
  if (given) {
    return {*given, named ? named->per_s : 1};
  }
  if (named && named->unit == DemandUnit::count) {
    warn_if_not_like_counts(samples, notes);
  }
  if (named && named->unit == DemandUnit::rate &&
      !period_in(samples.name + ' ' + samples.cell_unit)) {
    notes.push_back(fmt::format("'{}' is taken as requests a second; set `unit` to rate to confirm",
                                excerpt(samples.name)));
  }
  if (named) {
    return *named;
  }
  // CloudWatch's tools head their counts so, and a measured rate is seldom whole in every row.
  if (heading_key(samples.name) == "value" && !has_fractions(samples) &&
      !looks_like_a_counter(samples)) {
    notes.emplace_back(
        "'value' holds whole numbers, so it is taken as a count for each interval; set `unit` to "
        "count or rate");
    return {};
  }
  throw ValueError(fmt::format(
      "ambiguous: is '{}' a count for each interval, a rate a second or a running total? Set "
      "`unit` to count, rate or counter, or to request if each row is one",
      excerpt(samples.name)));
}

}  // namespace edgewise
