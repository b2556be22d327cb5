#include "readers/demand/demand_samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <numeric>

#include "model/spelling.h"
#include "readers/demand/demand_unit.h"

namespace edgewise {
namespace {

constexpr double largest_sample = 1e18;

void check_sample_values(const Samples& samples) {
  for (std::size_t row = 0; row < samples.values.size(); ++row) {
    const double value = samples.values[row].value_or(0);
    if (value < 0 || value > largest_sample) {
      throw samples.value_fault(
          row, "demand cannot be negative, or so large; leave the cell empty if it is unknown");
    }
  }
}

// The counts of one interval add up, its rates are averaged, and its last counter stands.
Series gather(const Samples& samples, const TimeGrid& grid, DemandUnit unit) {
  std::vector<std::size_t> order(samples.times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return samples.times[row]; });
  Series series{.start = grid.start, .interval_s = grid.interval_s};
  series.values.resize(grid.slots);
  double rows_in_slot = 0;
  for (const std::size_t row : order) {
    const std::optional<double>& value = samples.values[row];
    std::optional<double>& slot = series.values[grid.slot_of_row[row]];
    if (!value) {
      continue;
    }
    rows_in_slot = slot ? rows_in_slot + 1 : 1;
    if (!slot || unit == DemandUnit::counter) {
      slot = value;
    } else {
      *slot += unit == DemandUnit::count ? *value : (*value - *slot) / rows_in_slot;
    }
  }
  return series;
}

// A counter that falls has started again from zero. The increase across one missing sample is
// shared between its two intervals. Longer stretches stay gaps, as nobody knows when it came.
void take_increases(DemandReading& reading) {
  auto& values = reading.counts.values;
  std::vector<std::optional<double>> increases(values.size() - 1);
  int resets = 0;
  for (std::size_t from = 0; from < increases.size(); ++from) {
    const std::size_t to = values[from + 1] || from + 2 == values.size() ? from + 1 : from + 2;
    if (values[from] && values[to]) {
      const bool is_reset = *values[to] < *values[from];
      resets += is_reset ? 1 : 0;
      increases[from] = increases[to - 1] =
          (*values[to] - (is_reset ? 0 : *values[from])) / static_cast<double>(to - from);
    }
  }
  if (resets > 0) {
    reading.notes.push_back(
        fmt::format("the counter starts again from zero {} time{}", resets, resets > 1 ? "s" : ""));
  }
  values = std::move(increases);
}

void add_reading(DemandReading& sum, const DemandReading& more) {
  Series& counts = sum.counts;
  const double shift = (more.counts.start - counts.start) / counts.interval_s;
  const double span =
      std::max(counts.end(), more.counts.end()) - std::min(counts.start, more.counts.start);
  if (more.counts.interval_s != counts.interval_s || std::abs(shift - std::round(shift)) > 0.1 ||
      span / counts.interval_s > most_slots) {
    throw ValueError("the series do not share their times; choose one with `column`");
  }
  if (shift < -0.5) {
    counts.values.insert(counts.values.begin(), std::llround(-shift), std::nullopt);
    counts.start = more.counts.start;
  }
  std::size_t slot = std::llround(std::max(shift, 0.0));
  counts.values.resize(std::max(counts.values.size(), slot + more.counts.values.size()));
  // Series come and go with the pods that they count, so one that is absent adds nothing.
  for (const auto& count : more.counts.values) {
    if (count) {
      counts.values[slot] = counts.values[slot].value_or(0) + *count;
    }
    ++slot;
  }
  for (const std::string& note : more.notes) {
    if (std::ranges::find(sum.notes, note) == sum.notes.end()) {
      sum.notes.push_back(note);
    }
  }
}

std::string list_of_series(const std::vector<std::vector<std::string>>& names) {
  constexpr std::size_t most_shown = 12;
  std::vector<std::string> shown;
  for (std::size_t series = 0; series < std::min(names.size(), most_shown); ++series) {
    shown.push_back(fmt::format("'{}'", excerpt(names[series].front())));
  }
  return fmt::format("{}{}", fmt::join(shown, ", "), names.size() > most_shown ? ", ..." : "");
}

// Looks for an exact match first, then ignores case, and then takes a prefix or any part.
std::vector<std::size_t> series_named(const std::vector<std::vector<std::string>>& names,
                                      const std::string& wanted) {
  using Match = bool (*)(const std::string&, const std::string&);
  const std::initializer_list<Match> matches = {
      [](const auto& name, const auto& text) { return name == text; },
      [](const auto& name, const auto& text) { return boost::iequals(name, text); },
      [](const auto& name, const auto& text) { return boost::istarts_with(name, text); },
      [](const auto& name, const auto& text) { return boost::icontains(name, text); }};
  std::vector<std::size_t> found;
  for (const Match match : matches) {
    for (std::size_t series = 0; series < names.size(); ++series) {
      if (std::ranges::any_of(names[series],
                              [&](const auto& name) { return match(name, wanted); })) {
        found.push_back(series);
      }
    }
    if (!found.empty()) {
      break;
    }
  }
  return found;
}

}  // namespace

DemandReading counts_of(const Samples& samples, const DemandOptions& options) {
  check_sample_values(samples);
  if (std::ranges::count(samples.values, std::optional<double>()) == std::ssize(samples.values)) {
    throw ValueError(
        fmt::format("'{}' has no value in any row; fill it in", excerpt(samples.name)));
  }
  DemandReading reading{.column = samples.name};
  const ValueMeaning meaning = meaning_of(samples, options.unit, reading.notes);
  reading.unit = meaning.unit;
  const GridRules rules{.allows_repeats = meaning.unit != DemandUnit::count || options.interval_s,
                        .interval_s = options.interval_s,
                        .has_keys = options.notation.has_keys};
  const TimeGrid grid = fit_time_grid(samples.times, rules, samples.time_fault);
  if (samples.times.size() > grid.slots) {
    reading.notes.push_back(fmt::format("rows that fall in one interval are {}",
                                        meaning.unit == DemandUnit::count ? "added up" : "merged"));
  }
  Series& counts = reading.counts;
  counts = gather(samples, grid, meaning.unit);
  if (meaning.unit == DemandUnit::counter) {
    take_increases(reading);
  } else if (samples.times_are_ends) {
    counts.start -= counts.interval_s;
  }
  for (auto& count : counts.values) {
    if (count && meaning.unit == DemandUnit::rate) {
      *count *= counts.interval_s / meaning.per_s;
    }
  }
  if (std::ranges::count(counts.values, std::optional<double>()) == std::ssize(counts.values)) {
    throw ValueError("a counter needs two samples in a row; check `unit`, or set `interval`");
  }
  if (options.interval_s.value_or(never) < counts.interval_s) {
    reading.notes.push_back(fmt::format(
        "its times are {} apart, so each value is spread evenly, and any peak between them is lost",
        format_duration(counts.interval_s)));
  }
  counts = resample(counts, options.interval_s.value_or(counts.interval_s));
  return reading;
}

DemandReading read_chosen(const std::vector<std::vector<std::string>>& names,
                          const DemandOptions& options,
                          const std::function<DemandReading(std::size_t)>& read) {
  if (options.column == "*") {
    DemandReading sum = read(0);
    for (std::size_t series = 1; series < names.size(); ++series) {
      add_reading(sum, read(series));
    }
    sum.column = fmt::format("the sum of {} series", names.size());
    return sum;
  }
  const auto found = series_named(names, options.column);
  if (found.empty()) {
    throw ValueError(fmt::format("`column` names '{}', which is not there; the choices are {}",
                                 excerpt(options.column), list_of_series(names)));
  }
  if (found.size() > 1 || (options.column.empty() && names.size() > 1)) {
    throw ValueError(fmt::format(
        "ambiguous: it holds {} series; set `column` to one of {}, or to '*' for their sum",
        names.size(), list_of_series(names)));
  }
  DemandReading reading = read(found.front());
  const std::vector<std::string>& own = names[found.front()];
  reading.column = own.front();
  if (!options.column.empty() && std::ranges::none_of(own, [&](const auto& name) {
        return boost::iequals(name, options.column);
      })) {
    reading.notes.push_back(fmt::format("`column` is taken to mean '{}'", excerpt(reading.column)));
  }
  return reading;
}

Series resample(const Series& counts, Seconds interval_s) {
  if (interval_s == counts.interval_s) {
    return counts;
  }
  constexpr double slack = 1e-9;
  const double width = interval_s / counts.interval_s;  // in the old intervals
  const auto length = static_cast<double>(counts.values.size());
  if (length / width > most_slots) {
    throw ValueError(
        fmt::format("past the limit of {} intervals; set a longer `interval`", most_slots));
  }
  Series result{.start = counts.start, .interval_s = interval_s};
  result.values.resize(static_cast<std::size_t>(std::max(1.0, std::ceil(length / width - slack))));
  for (std::size_t slot = 0; slot < result.values.size(); ++slot) {
    const double from = static_cast<double>(slot) * width;
    const double to = std::min(from + width, length);
    double requests = 0;
    double known = 0;
    for (auto old = static_cast<std::size_t>(from + slack); static_cast<double>(old) < to - slack;
         ++old) {
      if (const auto& count = counts.values[old]) {
        const double part = std::min<double>(to, old + 1) - std::max<double>(from, old);
        requests += *count * part;
        known += part;
      }
    }
    if (known > 0) {
      result.values[slot] = requests * ((to - from) / known);
    }
  }
  return result;
}

}  // namespace edgewise
