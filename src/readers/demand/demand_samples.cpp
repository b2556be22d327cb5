#include "readers/demand/demand_samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/spelling.h"
#include "readers/demand/demand_unit.h"

namespace edgewise {
namespace {

constexpr double largest_sample = 1e18;

void check_sample_values(const Samples& samples) {
  for (std::size_t row = 0; row < samples.values.size(); ++row) {
    const double value = samples.values[row];
    if (value < 0 || value > largest_sample) {
      throw samples.value_fault(
          row, "demand cannot be negative, or so large; leave the cell empty if it is unknown");
    }
  }
}

// A series with one row shows no step, and a sparse one too long a step for a sum with the others.
std::optional<Seconds> step_from_other_series(const Samples& samples, DemandUnit unit,
                                              bool is_added_up) {
  constexpr std::size_t enough_to_show_a_step = 4;
  if (!samples.usual_step_s) {
    return std::nullopt;
  }
  const auto own_s = commonest_step(samples.times);
  const bool may_be_sparse =
      is_added_up && (unit == DemandUnit::count || samples.times.size() < enough_to_show_a_step);
  const bool takes_usual =
      !own_s || (may_be_sparse && std::abs(std::remainder(*own_s, *samples.usual_step_s)) < 1e-6);
  return takes_usual ? samples.usual_step_s : std::nullopt;
}

// The counts of one interval add up, its rates are averaged, and its last counter stands.
Series gather(Samples samples, const TimeGrid& grid, DemandUnit unit) {
  std::vector<std::uint32_t> order;  // of the rows by time, unless they are in it already
  if (!std::ranges::is_sorted(samples.times)) {
    order.resize(samples.times.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return samples.times[row]; });
  }
  samples.times = std::vector<UnixTime>();  // frees their memory for the series
  Series series{.start = grid.start, .interval_s = grid.interval_s};
  series.values.resize(grid.slots);
  double rows_in_slot = 0;
  for (std::size_t at = 0; at < samples.values.size(); ++at) {
    const std::size_t row = order.empty() ? at : order[at];
    const double value = samples.values[row];
    std::optional<double>& slot = series.values[grid.slot_of_row[row]];
    if (std::isnan(value)) {
      continue;
    }
    rows_in_slot = slot ? rows_in_slot + 1 : 1;
    if (!slot || unit == DemandUnit::counter) {
      slot = value;
    } else {
      *slot += unit == DemandUnit::count ? value : (value - *slot) / rows_in_slot;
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

}  // namespace

DemandReading counts_of(Samples samples, const DemandOptions& options) {
  check_sample_values(samples);
  if (std::ranges::all_of(samples.values, [](double value) { return std::isnan(value); })) {
    throw NoValues(fmt::format("'{}' has no value in any row; fill it in", excerpt(samples.name)));
  }
  DemandReading reading{.column = samples.name};
  const ValueMeaning meaning = meaning_of(samples, options.unit, reading.notes);
  reading.unit = meaning.unit;
  const GridRules rules{
      .allows_repeats = meaning.unit != DemandUnit::count || options.interval_s,
      .step_s = options.is_sparse && options.interval_s
                    ? options.interval_s
                    : step_from_other_series(samples, meaning.unit, options.column == "*"),
      .interval_s = options.interval_s,
      .has_keys = options.notation.has_keys};
  const TimeGrid grid = fit_time_grid(samples.times, rules, samples.time_fault);
  if (samples.times.size() > grid.slots) {
    reading.notes.push_back(fmt::format("rows that fall in one interval are {}",
                                        meaning.unit == DemandUnit::count ? "added up" : "merged"));
  }
  Series& counts = reading.counts;
  const bool times_are_ends = samples.times_are_ends;
  counts = gather(std::move(samples), grid, meaning.unit);
  if (meaning.unit == DemandUnit::counter) {
    take_increases(reading);
  } else if (times_are_ends) {
    counts.start -= counts.interval_s;
  }
  const double factor = meaning.multiplier *
                        (meaning.unit == DemandUnit::rate ? counts.interval_s / meaning.per_s : 1);
  for (auto& count : counts.values) {
    if (count) {
      *count *= factor;
    }
  }
  if (std::ranges::none_of(counts.values, &std::optional<double>::has_value)) {
    throw NoValues("a counter needs two samples in a row; check `unit`, or set `interval`");
  }
  if (options.interval_s.value_or(never) < counts.interval_s) {
    reading.notes.push_back(fmt::format(
        "its times are {} apart, so each value is spread evenly, and any peak between them is lost",
        format_duration(counts.interval_s)));
  }
  if (options.interval_s.value_or(counts.interval_s) != counts.interval_s) {
    counts = resample(counts, *options.interval_s);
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
