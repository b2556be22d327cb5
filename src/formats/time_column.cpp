#include "formats/time_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "formats/number_column.h"
#include "formats/timestamps.h"

namespace edgewise {
namespace {

constexpr std::size_t most_slots = 10'000'000;

using WrittenTimes = std::vector<WrittenTime>;

Seconds span_of(const WrittenTimes& times) {
  const auto [first, last] = std::ranges::minmax(times, {}, &WrittenTime::time);
  return last.time - first.time;
}

WrittenTimes read_numeric_times(const Column& column) {
  WrittenTimes times;
  for (const auto& number : read_numbers(column)) {
    if (!number || *number < 0 || *number > 7e18) {
      throw column.error(times.size(), "not a time; write one, or remove the row");
    }
    // Unix times in milli-, micro- and nanoseconds are told apart by their size.
    double time = *number;
    while (time > 7e9) {
      time /= 1e3;
    }
    times.push_back({.time = time});
  }
  // Spreadsheets count days, with 1970-01-01 as day 25,569 and the time of day as a fraction.
  constexpr double unix_day = 25569;
  const auto is_day_number = [&](const WrittenTime& t) {
    return t.time > unix_day && t.time < 8e4;
  };
  const auto has_fraction = [](const WrittenTime& t) { return t.time != std::floor(t.time); };
  if (std::ranges::all_of(times, is_day_number) && std::ranges::any_of(times, has_fraction)) {
    for (WrittenTime& day : times) {
      day = {.time = std::round((day.time - unix_day) * day_s), .is_local = true};
    }
  }
  return times;
}

// Stops short at the first cell that does not fit the order.
WrittenTimes dates_in_order(const Column& column, DateOrder order) {
  TimeReader reader(order);
  WrittenTimes times;
  while (times.size() < column.size()) {
    const auto time = reader.read(column[times.size()]);
    if (!time) {
      break;
    }
    times.push_back(*time);
  }
  return times;
}

WrittenTimes read_dates(const Column& column) {
  WrittenTimes day_first = dates_in_order(column, DateOrder::day_first);
  WrittenTimes month_first = dates_in_order(column, DateOrder::month_first);
  const std::size_t furthest = std::max(day_first.size(), month_first.size());
  if (furthest < column.size()) {
    throw column.error(furthest,
                       "not a time; write it like 2024-03-25T08:00:00Z, or remove the row");
  }
  if (day_first.size() != month_first.size()) {
    return day_first.size() == furthest ? std::move(day_first) : std::move(month_first);
  }
  const auto differs =
      std::ranges::mismatch(day_first, month_first, {}, &WrittenTime::time, &WrittenTime::time).in1;
  // Read the wrong way round, days that follow each other lie a month apart. That settles it only
  // where there are several rows a day: twelve rows might really be twelve months.
  const Seconds shorter = std::min(span_of(day_first), span_of(month_first));
  const bool dense = shorter < static_cast<double>(column.size()) * day_s / 2;
  if (differs == day_first.end() || (dense && span_of(month_first) > 5 * shorter)) {
    return day_first;
  }
  if (dense && span_of(day_first) > 5 * shorter) {
    return month_first;
  }
  throw column.error(differs - day_first.begin(),
                     "ambiguous: day or month first? Write the year first, as in 2024-03-25");
}

std::vector<UnixTime> resolve_local_times(const Column& column, const WrittenTimes& written,
                                          const std::string& zone) {
  std::vector<UnixTime> times;
  std::map<UnixTime, std::vector<std::size_t>> rows_in_repeated_hour;
  for (const WrittenTime& time : written) {
    const auto instants = instants_of(time, zone);
    if (instants.empty()) {
      throw column.error(times.size(),
                         fmt::format("clocks in {} skip this time; correct the time zone, or "
                                     "give each time its offset, such as Z for UTC",
                                     zone));
    }
    if (instants.size() == 2) {
      rows_in_repeated_hour[time.time].push_back(times.size());
    }
    times.push_back(instants.front());
  }
  // When summer time ends, the order of the rows tells the two readings of the clock apart.
  const bool newest_first = written.front().time > written.back().time;
  for (const auto& [clock, rows] : rows_in_repeated_hour) {
    if (rows.size() != 2) {
      throw column.error(rows.front(),
                         fmt::format("ambiguous: clocks in {} show this time twice; give each "
                                     "time its offset, such as +01:00",
                                     zone));
    }
    const std::size_t later = newest_first ? rows.front() : rows.back();
    times[later] = instants_of(written[later], zone).back();
  }
  return times;
}

// The commonest step between neighbours, to the millisecond; the shortest if several are as common.
Seconds commonest_step(const Column& column, const std::vector<UnixTime>& times) {
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return times[row]; });
  std::map<std::int64_t, std::size_t> steps_ms;
  for (std::size_t i = 1; i < order.size(); ++i) {
    const std::int64_t step_ms = std::llround((times[order[i]] - times[order[i - 1]]) * 1e3);
    if (step_ms == 0) {
      throw column.error(order[i], fmt::format("line {} has the same time; keep one row for each "
                                               "interval",
                                               column.line(order[i - 1])));
    }
    ++steps_ms[step_ms];
  }
  const auto commonest =
      std::ranges::max_element(steps_ms, {}, [](const auto& step) { return step.second; });
  return static_cast<double>(commonest->first) / 1e3;
}

}  // namespace

TimeGrid read_time_grid(const Column& column, const std::string& zone) {
  if (column.size() < 2) {
    throw InputError(fmt::format("{}: {} rows of data; it needs at least two, to show the interval",
                                 column.table->path().string(), column.size()));
  }
  const bool is_numeric = !column[0].empty() && !TimeReader(DateOrder::day_first).read(column[0]) &&
                          column[0].find_first_not_of("0123456789.,eE+ ") == std::string_view::npos;
  const std::vector<UnixTime> times = resolve_local_times(
      column, is_numeric ? read_numeric_times(column) : read_dates(column), zone);

  TimeGrid grid{.start = std::ranges::min(times), .interval_s = commonest_step(column, times)};
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double slot = std::round((times[row] - grid.start) / grid.interval_s);
    if (std::abs(grid.start + slot * grid.interval_s - times[row]) > 0.4e-3) {
      throw column.error(
          row, fmt::format("off the file's interval of {} from {}; give one row for "
                           "each regular interval",
                           format_duration(grid.interval_s), format_timestamp(grid.start)));
    }
    if (slot >= most_slots) {
      throw column.error(row,
                         fmt::format("more than the limit of {} intervals after {}; check both "
                                     "times",
                                     most_slots, format_timestamp(grid.start)));
    }
    grid.slot_of_row.push_back(static_cast<std::size_t>(slot));
  }
  grid.slots = std::ranges::max(grid.slot_of_row) + 1;
  return grid;
}

}  // namespace edgewise
