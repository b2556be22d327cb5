#include "readers/table/time_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <regex>

#include "io/timestamps.h"
#include "readers/table/headings.h"
#include "readers/table/number_column.h"

namespace edgewise {
namespace {

using WrittenTimes = std::vector<WrittenTime>;

Seconds span_of(const WrittenTimes& times) {
  const auto [first, last] = std::ranges::minmax(times, {}, &WrittenTime::time);
  return last.time - first.time;
}

// What 1 stands for under a heading such as "minute" or "Time (ms)".
Seconds unit_in_heading(const std::string& heading) {
  // "5 min" is the length of a row, not the unit of its time.
  if (heading.find_first_of("0123456789") != std::string::npos) {
    return 1;
  }
  constexpr auto units = std::to_array<std::pair<std::string_view, Seconds>>({{"ms", 1e-3},
                                                                              {"millisecond", 1e-3},
                                                                              {"min", minute_s},
                                                                              {"minute", minute_s},
                                                                              {"h", hour_s},
                                                                              {"hr", hour_s},
                                                                              {"hour", hour_s},
                                                                              {"day", day_s}});
  const HeadingWords words(heading);
  for (const auto& [word, seconds] : units) {
    if (words.has(word) || words.has(fmt::format("{}s", word))) {
      return seconds;
    }
  }
  return 1;
}

// Of a heading such as "Time (UTC)" or "Date GMT+05:30".
std::optional<Seconds> offset_in_heading(const std::string& heading) {
  static const std::regex zone(R"((?:utc|gmt)(?![a-z]) ?(?:([+-])(\d\d?):?(\d\d)?(?!\d))?)",
                               std::regex::icase);
  std::smatch parts;
  if (!std::regex_search(heading, parts, zone)) {
    return std::nullopt;
  }
  const auto number = [&](int part) { return parts[part].matched ? std::stoi(parts[part]) : 0; };
  return (parts[1] == "-" ? -1 : 1) * (number(2) * hour_s + number(3) * minute_s);
}

WrittenTimes read_numeric_times(const Column& column, const Notation& notation) {
  WrittenTimes times;
  for (const auto& number : read_numbers(column, notation)) {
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
  const Seconds unit_s = unit_in_heading(column.name);
  const bool heads_days = unit_s == day_s || heading_key(column.name) == "date";
  if (std::ranges::all_of(times, is_day_number) &&
      (heads_days || std::ranges::any_of(times, has_fraction))) {
    for (WrittenTime& day : times) {
      day = {.time = std::round((day.time - unix_day) * day_s), .is_local = true};
    }
  } else if (constexpr double least_unix_time = 1e8;
             std::ranges::min(times, {}, &WrittenTime::time).time < least_unix_time) {
    for (WrittenTime& elapsed : times) {
      elapsed.time *= unit_s;
    }
  }
  return times;
}

// An hour may be a bare number, such as 8 or 8.0.
std::string as_clock(std::string_view cell) {
  double hour = 0;
  const auto [rest, error] = std::from_chars(cell.data(), cell.data() + cell.size(), hour);
  const bool is_a_number = error == std::errc{} && rest == cell.data() + cell.size();
  return is_a_number ? fmt::format("{}:00", hour) : std::string(cell);
}

// Stops short at the first cell that does not fit the order.
WrittenTimes dates_in_order(const Column& column, DateOrder order) {
  TimeReader reader(order);
  WrittenTimes times;
  while (times.size() < column.size()) {
    std::string text(column[times.size()]);
    if (column.clock_index) {
      text += " " + as_clock(column.clock(times.size()));
    }
    const auto time = reader.read(text);
    if (!time) {
      break;
    }
    times.push_back(*time);
  }
  return times;
}

WrittenTimes read_dates(const Column& column, const Notation& notation) {
  WrittenTimes day_first =
      dates_in_order(column, notation.date_order.value_or(DateOrder::day_first));
  // Dates that start with the year need no second reading.
  if (day_first.size() == column.size() && column[0].find_first_not_of("0123456789") == 4 &&
      column[column.size() - 1].find_first_not_of("0123456789") == 4) {
    return day_first;
  }
  WrittenTimes month_first =
      dates_in_order(column, notation.date_order.value_or(DateOrder::month_first));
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
                     "ambiguous: day or month first? To settle it, " +
                         notation.remedy("set `date_order` to day-first or month-first",
                                         "write the year first, as in 2024-03-25"));
}

// When summer time ends, clocks pass through one hour twice. Given that hour's rows, oldest first,
// this finds those of the second pass: it can if each time is there twice, or the times go back
// once.
std::optional<std::vector<std::size_t>> rows_of_second_pass(const std::vector<std::size_t>& rows,
                                                            const WrittenTimes& written) {
  std::map<UnixTime, int> seen;
  std::vector<std::size_t> repeats;
  std::vector<std::size_t> steps_back;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (++seen[written[rows[at]].time] > 1) {
      repeats.push_back(rows[at]);
    }
    if (at > 0 && written[rows[at]].time < written[rows[at - 1]].time) {
      steps_back.push_back(at);
    }
  }
  if (std::ranges::all_of(seen, [](const auto& clock) { return clock.second == 2; })) {
    return repeats;
  }
  if (steps_back.size() == 1) {
    return std::vector(rows.begin() + steps_back.front(), rows.end());
  }
  return std::nullopt;
}

// The commonest step between neighbours, the shortest if several are as common. Steps of ten
// seconds or more count to the second, so that a timer's jitter does not make them differ.
std::optional<Seconds> commonest_step(std::vector<UnixTime> times) {
  std::ranges::sort(times);
  std::map<std::int64_t, std::size_t> steps_ms;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const Seconds step = times[i] - times[i - 1];
    ++steps_ms[std::llround((step >= 9.5 ? std::round(step) : step) * 1e3)];
  }
  steps_ms.erase(0);
  if (steps_ms.empty()) {
    return std::nullopt;
  }
  const auto commonest =
      std::ranges::max_element(steps_ms, {}, [](const auto& step) { return step.second; });
  return static_cast<double>(commonest->first) / 1e3;
}

void fill_slots(TimeGrid& grid, const std::vector<UnixTime>& times, double rounding,
                const RowFault& fault) {
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double slot = std::floor((times[row] - grid.start) / grid.interval_s + rounding);
    if (slot >= most_slots) {
      throw fault(row, fmt::format("more than the limit of {} intervals after {}; check both times",
                                   most_slots, format_timestamp(grid.start)));
    }
    grid.slot_of_row.push_back(static_cast<std::size_t>(std::max(slot, 0.0)));
  }
  grid.slots = std::ranges::max(grid.slot_of_row) + 1;
}

void refuse_repeats(const TimeGrid& grid, const GridRules& rules, const RowFault& fault) {
  std::vector<bool> taken(grid.slots);
  for (std::size_t row = 0; row < grid.slot_of_row.size(); ++row) {
    if (taken[grid.slot_of_row[row]]) {
      throw fault(row,
                  fmt::format("an earlier row has the same time; keep one row for each interval{}",
                              rules.has_keys ? ", or set `interval` to add them up" : ""));
    }
    taken[grid.slot_of_row[row]] = true;
  }
}

}  // namespace

WrittenTimes read_written_times(const Column& column, const Notation& notation) {
  const bool is_numeric =
      !column[0].empty() && !TimeReader(DateOrder::day_first).read(column[0]) &&
      column[0].find_first_not_of("0123456789.,eE+' \u00a0\u202f") == std::string_view::npos;
  WrittenTimes times =
      is_numeric ? read_numeric_times(column, notation) : read_dates(column, notation);
  if (const std::optional<Seconds> offset_s = offset_in_heading(column.name)) {
    for (WrittenTime& time : times) {
      time = {.time = time.time - (time.is_local ? *offset_s : 0)};
    }
  }
  return times;
}

std::vector<UnixTime> possible_instants(const Column& column, std::size_t row,
                                        const WrittenTime& time, const Notation& notation) {
  auto instants = instants_of(time, notation.zone);
  if (instants.empty()) {
    throw column.error(row, fmt::format("clocks in {} skip this time; correct `timezone`, or give "
                                        "each time its offset, such as Z for UTC",
                                        notation.zone));
  }
  return instants;
}

UnixTime chosen_instant(const Column& column, std::size_t row, const WrittenTime& time,
                        const Notation& notation) {
  const auto instants = possible_instants(column, row, time, notation);
  if (instants.size() > 1 && !notation.repeated_hour) {
    throw column.error(
        row, fmt::format("ambiguous: clocks in the `timezone` {} show this time twice; {}",
                         notation.zone,
                         notation.remedy("set `repeated_hour` to first or second",
                                         "give each time its offset, such as +01:00")));
  }
  return notation.repeated_hour == Occurrence::second ? instants.back() : instants.front();
}

std::vector<UnixTime> resolve_local_times(const Column& column, const WrittenTimes& written,
                                          const Notation& notation) {
  std::vector<UnixTime> times;
  std::map<double, std::vector<std::size_t>> repeated_rows_by_day;
  for (const WrittenTime& time : written) {
    const auto instants = possible_instants(column, times.size(), time, notation);
    if (instants.size() == 2) {
      repeated_rows_by_day[std::floor(time.time / day_s)].push_back(times.size());
    }
    times.push_back(instants.front());
  }
  for (auto& [day, rows] : repeated_rows_by_day) {
    if (written.front().time > written.back().time) {
      std::ranges::reverse(rows);
    }
    const auto later = rows_of_second_pass(rows, written);
    for (const std::size_t row : later ? *later : rows) {
      times[row] = later ? instants_of(written[row], notation.zone).back()
                         : chosen_instant(column, row, written[row], notation);
    }
  }
  return times;
}

TimeGrid fit_time_grid(const std::vector<UnixTime>& times, const GridRules& rules,
                       const RowFault& fault) {
  const auto step = commonest_step(times);
  if (!step && !rules.interval_s) {
    throw fault(0, "no row has another time; it takes at least two to show the interval");
  }
  TimeGrid grid{.start = std::ranges::min(times), .interval_s = step ? *step : *rules.interval_s};
  const auto stray = std::ranges::find_if(times, [&](UnixTime time) {
    return std::abs(std::remainder(time - grid.start, grid.interval_s)) > grid.interval_s / 20;
  });
  if (stray == times.end()) {
    fill_slots(grid, times, 0.5, fault);
  } else if (rules.interval_s) {
    grid.interval_s = *rules.interval_s;
    grid.start = std::floor(grid.start / grid.interval_s) * grid.interval_s;
    fill_slots(grid, times, 1e-9, fault);
  } else {
    throw fault(stray - times.begin(),
                fmt::format("off the file's interval of {} from {}; give one row for each regular "
                            "interval{}",
                            format_duration(grid.interval_s), format_timestamp(grid.start),
                            rules.has_keys ? ", or set `interval` to gather the rows" : ""));
  }
  if (!rules.allows_repeats) {
    refuse_repeats(grid, rules, fault);
  }
  return grid;
}

TimeGrid read_time_grid(const Column& column, const Notation& notation) {
  if (column.size() < 2) {
    throw InputError(fmt::format("{}: {} rows of data; it needs at least two, to show the interval",
                                 column.table->path().string(), column.size()));
  }
  return fit_time_grid(resolve_local_times(column, read_written_times(column, notation), notation),
                       {}, std::bind_front(&Column::error, &column));
}

bool holds_a_date(std::string_view cell) {
  constexpr std::size_t longest_date = 64;
  return cell.size() <= longest_date &&
         cell.find_first_of("0123456789") != std::string_view::npos &&
         (TimeReader(DateOrder::day_first).read(cell) ||
          TimeReader(DateOrder::month_first).read(cell));
}

bool holds_a_date_alone(std::string_view cell) {
  constexpr std::size_t compact_date_and_hour = 10;  // 2024032508
  const bool is_compact = cell.find_first_not_of("0123456789") == std::string_view::npos;
  return holds_a_date(cell) && cell.find(':') == std::string_view::npos &&
         (!is_compact || cell.size() < compact_date_and_hour);
}

bool holds_a_time_of_day(std::string_view heading, std::string_view cell) {
  const std::string_view name = heading.substr(0, heading.find_first_of("(["));
  if (cell.find(':') != std::string_view::npos) {
    return !holds_a_date(cell) &&
           is_among(name, {"time", "timeutc", "timestamp", "starttime", "timeofday", "hour"});
  }
  return is_among(name, {"hour", "hourofday", "hr"});
}

bool runs_like_times(const Column& column) {
  if (holds_a_date(column[0])) {
    return true;
  }
  if (column.size() < 3 || !looks_numeric(column[0])) {
    return false;
  }
  const auto numbers = read_numbers(column);
  const auto step = [&](std::size_t at) {
    return numbers[at].value_or(0) - numbers[at - 1].value_or(0);
  };
  const bool is_unix = numbers[0] > 1e9 && numbers[0] < 2e12;
  for (std::size_t at = 1; at < numbers.size(); ++at) {
    if (step(at) * step(1) <= 0 || (!is_unix && step(at) != step(1))) {
      return false;
    }
  }
  return true;
}

}  // namespace edgewise
