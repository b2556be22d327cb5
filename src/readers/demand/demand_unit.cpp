#include "readers/demand/demand_unit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <sstream>

#include "model/spelling.h"
#include "readers/table/dashboard_cell.h"
#include "readers/table/headings.h"

namespace edgewise {
namespace {

constexpr std::size_t longest_name = 2000;  // std::regex recurses on each character

// A label's value, such as the path /s, says nothing about the unit.
std::string without_labels(std::string_view name) {
  std::string rest;
  int depth = 0;
  for (const char c : name.substr(0, longest_name)) {
    depth += c == '{' ? 1 : 0;
    rest.append(depth == 0 ? 1 : 0, c);
    depth -= c == '}' && depth > 0 ? 1 : 0;
  }
  return rest;
}

// A path such as /d/home is no "per day", and a service named ops-portal is no rate. Only the last
// part of a name with hyphens can be a unit, as in checkout-rps.
std::string without_names(const std::string& heading) {
  std::string rest;
  std::istringstream tokens(heading);
  for (std::string token; tokens >> token;) {
    const bool is_a_path = token.starts_with('/') && token.find('/', 1) != std::string::npos;
    const std::size_t hyphen = token.rfind('-');
    if (hyphen != std::string::npos && token.find("-per-") == std::string::npos) {
      token = token.ends_with("-ops") ? "" : token.substr(hyphen + 1);
    }
    rest.append(is_a_path ? "" : token).append(" ");
  }
  return rest;
}

// Of "per minute", "req/5m" or "per 30 seconds".
std::optional<Seconds> period_after_per(const HeadingWords& words) {
  static const std::regex per(" (?:per|pro|par|por) (\\d{1,4})? ?([a-z]+)(?= )");
  static const std::vector<std::pair<Seconds, std::vector<std::string_view>>> periods = {
      {1e-3, {"ms"}},
      {1, {"s", "sec", "secs", "second", "seconds", "sekunde", "seconde", "segundo"}},
      {minute_s, {"m", "min", "mins", "minute", "minutes", "minuten", "minuto", "minutos"}},
      {hour_s, {"h", "hr", "hrs", "hour", "hours", "stunde", "heure", "hora"}},
      {day_s, {"d", "day", "days"}},
      {7 * day_s, {"week", "weeks"}}};
  const std::string& text = words.text();
  for (std::sregex_iterator found(text.begin(), text.end(), per); found != std::sregex_iterator();
       ++found) {
    const int count = (*found)[1].matched ? std::stoi((*found)[1]) : 1;
    for (const auto& [period_s, spellings] : periods) {
      if (count > 0 && std::ranges::find(spellings, found->str(2)) != spellings.end()) {
        return count * period_s;
      }
    }
  }
  return std::nullopt;
}

// What follows "per" comes first, since Grafana's `ops/m` is a minute's and its `ops` a second's.
std::optional<Seconds> period_in(std::string_view name) {
  const HeadingWords words(name.substr(0, longest_name));
  if (const auto period_s = period_after_per(words)) {
    return period_s;
  }
  const std::initializer_list<std::pair<Seconds, std::vector<const char*>>> abbreviations = {
      {minute_s, {"rpm", "qpm", "tpm", "cpm", "opm", "wpm", "reqpm"}},
      {hour_s, {"rph"}},
      {1, {"rps", "qps", "tps", "cps", "wps", "iops", "reqps"}}};
  for (const auto& [period_s, spellings] : abbreviations) {
    if (std::ranges::any_of(spellings, [&](const char* word) { return words.has(word); })) {
      return period_s;
    }
  }
  const bool is_ops = is_among(name, {"ops", "kops"}) || name.find("(ops)") != std::string::npos;
  return is_ops ? std::optional<Seconds>(1) : std::nullopt;
}

bool counts_over_a_window(const std::string& name) {
  static const std::regex function(
      R"((increase|delta|count_over_time) ?\(|:(sum_)?increase|\b(last|past) \d)");
  return std::regex_search(name, function);
}

// The window of increase(x[5m]), or of a recording rule such as job:requests:increase5m.
std::optional<Seconds> window_of(const std::string& name) {
  static const std::regex window(
      R"((?:\[ ?|increase_?)((?:[1-9]\d{0,5}(?:ms|[smhdw]))+)(?![a-z]))");
  static const std::regex in_words(R"(\b(?:last|past) ([1-9]\d{0,3}) ?(s|m(?!o)|h|d))");
  std::smatch found;
  if (std::regex_search(name, found, in_words)) {
    return parse_duration(found.str(1) + found.str(2));
  }
  return counts_over_a_window(name) && std::regex_search(name, found, window)
             ? std::optional(parse_duration(found.str(1)))
             : std::nullopt;
}

// What PromQL has multiplied its result by, as in rate(x[5m]) * 60. Nothing if it does more than
// that, as a ratio of two rates does.
std::optional<double> factor_in_query(const std::string& name) {
  static const std::regex factor(
      R"(([*/]) *(\d{1,9}(?:\.\d{1,9})?(?:e\d)?)(?![\w.])|(\d{1,9}(?:\.\d{1,9})?) *\*)");
  static const std::regex other_operator(R"(\*|\) */|/ *\()");
  static const std::regex second_term(R"(\) *[-+] *[\w(])");
  double product = 1;
  for (std::sregex_iterator found(name.begin(), name.end(), factor);
       found != std::sregex_iterator(); ++found) {
    const double number = std::stod((*found)[(*found)[2].matched ? 2 : 3]);
    product = (*found)[1] == "/" ? product / number : product * number;
  }
  const std::string rest = std::regex_replace(name, factor, "");
  const bool is_plain = !std::regex_search(rest, other_operator) &&
                        (rest == name || !std::regex_search(rest, second_term));
  return is_plain ? std::optional(product) : std::nullopt;
}

// A factor is understood only if it turns the result into that of a usual period. Any other may be
// meant to scale the demand.
std::optional<ValueMeaning> rate_of_query(const std::string& name, Seconds period_s) {
  const std::optional<double> factor = factor_in_query(name);
  // A histogram's _count counts requests, whatever the histogram measures.
  const HeadingWords words(name);
  const bool measures_something_else =
      words.has("quantile") ||
      ((words.has("bytes") || words.has("seconds")) && name.find("_count") == std::string::npos);
  if (!factor || measures_something_else) {
    return std::nullopt;
  }
  const Seconds per_s = period_s * *factor;
  const Seconds whole_minutes_s = period_s == 1 ? minute_s * std::round(per_s / minute_s) : 0;
  for (const Seconds usual_s : {period_s, 1.0, minute_s, hour_s, day_s, whole_minutes_s}) {
    if (usual_s > 0 && std::abs(per_s - usual_s) < 1e-6) {
      return ValueMeaning{DemandUnit::rate, usual_s};
    }
  }
  return std::nullopt;
}

// What 1 stands for under a heading such as "Requests (thousands)", "kreq/s" or "req/s (x100)".
double multiplier_in(const std::string& name) {
  static const std::vector<std::pair<std::regex, double>> multiples = {
      {std::regex(R"(\b([Bb]illions?|Mrd)\b)"), 1e9},
      {std::regex(R"(\b([Mm]illions?|Mio|Mreqs?|Mops)\b|[(\[]M[)\]])"), 1e6},
      {std::regex(
           R"(\b(thousands?|krps|kreqs?|kops|x ?1,?000(?!,)|000s)\b|'000|[(\[]k[)\]/]|\bk (req|ops|rps))",
           std::regex::icase),
       1e3},
      {std::regex(R"(\b([Hh]undreds|x ?100)\b)"), 1e2}};
  const auto found = std::ranges::find_if(
      multiples, [&](const auto& multiple) { return std::regex_search(name, multiple.first); });
  return found == multiples.end() ? 1 : found->second;
}

bool has_fractions(const Samples& samples) {
  return std::ranges::any_of(samples.values, [](double value) {
    return std::abs(value - std::floor(value + 0.5)) > 1e-6;
  });
}

// A counter only rises, apart from a reset now and then. The rows may be newest first.
bool looks_like_a_counter(const Samples& samples) {
  int rises = 0;
  int falls = 0;
  for (std::size_t row = 1; row < samples.values.size(); ++row) {
    const double change = (samples.values[row] - samples.values[row - 1]) *
                          (samples.times[row] - samples.times[row - 1]);
    rises += change > 0 ? 1 : 0;
    falls += change < 0 ? 1 : 0;
  }
  return rises > 1 && rises > 10 * falls;
}

// Whether a cell's unit counts requests, and not bytes or something unknown.
bool counts_requests(std::string_view unit) {
  const std::string_view counted = unit.substr(0, std::min(unit.find('/'), unit.find("per ")));
  return period_in(counted) ||
         is_among(counted, {"",     "r",           "req",    "reqs",    "request", "requests",
                            "op",   "c",           "count",  "counts",  "hit",     "hits",
                            "call", "calls",       "query",  "queries", "rd",      "wr",
                            "io",   "invocations", "events", "msg"});
}

std::optional<ValueMeaning> meaning_of_cells(const Samples& samples,
                                             std::optional<DemandUnit> given) {
  const std::string& unit = samples.cell_unit;
  if (unit.empty()) {
    return std::nullopt;
  }
  const std::string cells = fmt::format("'{}' is in '{}'", excerpt(samples.name), excerpt(unit));
  if (is_among(unit, {"b", "bytes"})) {
    throw ValueError(
        cells + ", which is no unit of demand; choose another `column`, or export it unformatted");
  }
  const auto period_s = period_in(unit);
  if (!period_s && HeadingWords(unit).has("per")) {
    throw ValueError(
        cells +
        ", whose period is not understood; export it unformatted, or as req/s, req/min or req/h");
  }
  if (period_s && given && given != DemandUnit::rate) {
    throw ValueError(cells + ", which is a rate; set `unit` to rate");
  }
  const auto meaning = period_s ? ValueMeaning{DemandUnit::rate, *period_s} : meaning_of_name(unit);
  if ((!meaning || !counts_requests(unit)) && !given) {
    throw ValueError(
        fmt::format("{}, which is no unit of demand; choose another `column`, or if it only names "
                    "the requests, set `unit` to {}",
                    cells, period_s ? "rate" : "count, rate or counter"));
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

// The unit, without any multiplier in the name.
ValueMeaning unit_of_samples(const Samples& samples, std::optional<DemandUnit> given,
                             std::vector<std::string>& notes) {
  const std::string name = without_labels(samples.name);
  const auto of_name = meaning_of_name(samples.name);
  // Under the name of a rate, 500m is half a request a second, and not half a core.
  const bool are_thousandths =
      samples.cell_unit == cores_unit && of_name && of_name->unit == DemandUnit::rate;
  const auto of_cells = are_thousandths ? std::nullopt : meaning_of_cells(samples, given);
  // Cells such as "120 requests" do not say over what time, and the name may.
  const bool cells_tell = of_cells && (of_cells->unit == DemandUnit::rate || !of_name);
  const auto named = cells_tell ? of_cells : of_name;
  if (given == DemandUnit::count && !cells_tell && window_of(name)) {
    return {DemandUnit::rate, named ? named->per_s : *window_of(name)};
  }
  if (const HeadingWords words(name); words.has("per month") || words.has("per year")) {
    throw ValueError(
        fmt::format("'{}' counts over a time of no fixed length; export it by the hour or the day",
                    excerpt(samples.name)));
  }
  // Grafana's $__interval is the step from row to row, so only that gives a count for each row.
  const bool is_a_rows_count =
      name.find("$__interval") != std::string::npos && given != DemandUnit::rate;
  if (counts_over_a_window(name) && name.find('$') != std::string::npos && !is_a_rows_count &&
      !cells_tell && name.find('/') == std::string::npos) {
    throw ValueError(
        fmt::format("'{}' counts over a window whose length it does not give; write it in the "
                    "heading, such as [5m], or export rate()",
                    excerpt(samples.name)));
  }
  if (given) {
    return {*given, named ? named->per_s : 1};
  }
  if (named && named->unit == DemandUnit::count) {
    warn_if_not_like_counts(samples, notes);
  }
  if (named && named->unit == DemandUnit::rate && !period_in(name + ' ' + samples.cell_unit) &&
      name.find("rate(") == std::string::npos && !window_of(name)) {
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

}  // namespace

std::optional<ValueMeaning> meaning_of_name(std::string_view name) {
  const std::string whole = without_labels(name);
  if (counts_over_a_window(whole)) {
    const auto window_s = window_of(whole);
    if (whole.find("[$__interval]") != std::string::npos && factor_in_query(whole) == 1) {
      return ValueMeaning{DemandUnit::count};
    }
    return window_s ? rate_of_query(whole, *window_s) : std::nullopt;
  }
  if (whole.find(".as_count()") != std::string::npos) {
    return ValueMeaning{DemandUnit::count};
  }
  if (whole.find("rate(") != std::string::npos || whole.find(":rate") != std::string::npos) {
    return rate_of_query(whole, 1);
  }
  const std::string plain = without_names(whole);
  const HeadingWords words(plain);
  if (const auto period_s = period_in(plain)) {
    return ValueMeaning{DemandUnit::rate, *period_s};
  }
  if (words.has("increase") || words.has("per")) {
    return std::nullopt;  // it counts over a time that is not understood
  }
  if (words.has("rate") || words.has("irate") || words.has("throughput")) {
    return ValueMeaning{DemandUnit::rate};
  }
  const std::string_view metric =
      name.substr(0, name.find_first_of(multiplier_in(plain) == 1 ? "{" : "{(["));
  if (metric.ends_with("_total") || words.has("cumulative") || words.has("counter") ||
      heading_key(metric) == "totalrequestcount") {
    return ValueMeaning{DemandUnit::counter};
  }
  if (is_among(metric, {"requests", "request", "req", "reqs", "requestcount", "requestcountsum",
                        "count", "countofrecords", "hits", "invocations", "sum"})) {
    return ValueMeaning{DemandUnit::count};
  }
  return std::nullopt;
}

std::optional<Seconds> period_of_query(std::string_view query) {
  const std::string whole = without_labels(query);
  const bool shows = counts_over_a_window(whole) || whole.find("rate(") != std::string::npos;
  const auto meaning = shows ? meaning_of_name(query) : std::nullopt;
  return meaning && meaning->per_s != 1 ? std::optional(meaning->per_s) : std::nullopt;
}

std::optional<Seconds> longest_range_in(std::string_view query) {
  // The unit tells a range from a class of digits in a label's regular expression.
  static const std::regex range(R"(\[ ?((?:\d{1,6}(?:ms|[smhd])){1,5}) ?[\]:])");
  std::optional<Seconds> longest_s;
  for (std::cregex_iterator match(query.begin(), query.end(), range), end; match != end; ++match) {
    longest_s = std::max(longest_s, {parse_duration(match->str(1))});
  }
  return longest_s;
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
  if (given == DemandUnit::request) {
    throw ValueError("it holds series, not a row a request; set `unit` to count, rate or counter");
  }
  ValueMeaning meaning = unit_of_samples(samples, given, notes);
  // Cells that have a multiple of their own are already whole.
  if (!samples.cells_have_multiples) {
    meaning.multiplier = multiplier_in(without_names(without_labels(samples.name)));
  }
  return meaning;
}

}  // namespace edgewise
