#include "readers/table/time_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "io/timestamps.h"
#include "readers/table/heading_zone.h"
#include "readers/table/headings.h"

namespace edgewise {
namespace {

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

// Turns a column's numbers into times. Gives whether they are those of local clocks.
bool convert_numbers_to_times(std::vector<double>& times, const std::string& heading,
                              const RowFault& fault) {
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row]) || times[row] < 0 || times[row] > 7e18) {
      throw fault(row, "not a time; write one, or remove the row");
    }
    // Unix times in milli-, micro- and nanoseconds are told apart by their size.
    while (times[row] > 7e9) {
      times[row] /= 1e3;
    }
  }
  // Spreadsheets count days, with 1970-01-01 as day 25,569 and the time of day as a fraction.
  constexpr double unix_day = 25569;
  const auto is_day_number = [&](double time) { return time > unix_day && time < 8e4; };
  const auto has_fraction = [](double time) { return time != std::floor(time); };
  const Seconds unit_s = unit_in_heading(heading);
  const bool heads_days = unit_s == day_s || heading_key(heading) == "date";
  if (std::ranges::all_of(times, is_day_number) &&
      (heads_days || std::ranges::any_of(times, has_fraction))) {
    for (double& day : times) {
      day = std::round((day - unix_day) * day_s);
    }
    return true;
  }
  if (constexpr double least_unix_time = 1e8; std::ranges::min(times) < least_unix_time) {
    for (double& elapsed : times) {
      elapsed *= unit_s;
    }
  }
  return false;
}

// An hour may be a bare number, such as 8 or 8.0.
std::string as_clock(std::string_view cell) {
  double hour = 0;
  const auto [rest, error] = std::from_chars(cell.data(), cell.data() + cell.size(), hour);
  const bool is_a_number = error == std::errc{} && rest == cell.data() + cell.size();
  return is_a_number ? fmt::format("{}:00", hour) : std::string(cell);
}

// When summer time ends, clocks pass through one hour twice. Given that hour's rows, oldest first,
// this finds those of the second pass: it can if each time is there twice, or the times go back
// once.
std::optional<std::vector<std::size_t>> rows_of_second_pass(const std::vector<std::size_t>& rows,
                                                            const std::vector<UnixTime>& written) {
  std::map<UnixTime, int> seen;
  std::vector<std::size_t> repeats;
  std::vector<std::size_t> steps_back;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (++seen[written[rows[at]]] > 1) {
      repeats.push_back(rows[at]);
    }
    if (at > 0 && written[rows[at]] < written[rows[at - 1]]) {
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

Seconds span_of(const TwoReadings& dates, int order) {
  auto [first, last] = std::ranges::minmax(dates.own(order));
  for (const UnixTime time : dates.shared()) {
    first = std::min(first, time);
    last = std::max(last, time);
  }
  return last - first;
}

void apply_zone_in_heading(WrittenTimes& written, const std::string& heading) {
  const auto local = std::ranges::find(written.is_local, true);
  if (local == written.is_local.end()) {
    return;
  }
  const auto [offset_s, zone] = zone_in_heading(heading, written.notation.zone,
                                                written.times[local - written.is_local.begin()]);
  written.notation.zone = zone;
  for (std::size_t row = 0; offset_s && row < written.times.size(); ++row) {
    written.times[row] -= written.is_local[row] ? *offset_s : 0;
    written.is_local[row] = false;
  }
}

std::vector<UnixTime> possible_instants(const WrittenTimes& written, std::size_t row,
                                        const RowFault& fault) {
  auto instants = instants_of(written[row], written.notation.zone);
  if (instants.empty()) {
    throw fault(row, fmt::format("clocks in {} skip this time; correct `timezone`, or give "
                                 "each time its offset, such as Z for UTC",
                                 written.notation.zone));
  }
  return instants;
}

}  // namespace

void TimeColumn::add(const Column& part) {
  if (!is_numeric_ && part.size() > 0) {
    heading_ = part.name;
    is_numeric_ =
        !part[0].empty() && !TimeReader(DateOrder::day_first).read(part[0]) &&
        part[0].find_first_not_of("0123456789.,eE+' \u00a0\u202f") == std::string_view::npos;
  }
  if (is_numeric_.value_or(false)) {
    numbers_.add(part);
  } else {
    add_dates(part);
  }
}

void TimeColumn::add_dates(const Column& part) {
  TimeReader day_first(notation_->date_order.value_or(DateOrder::day_first));
  TimeReader month_first(notation_->date_order.value_or(DateOrder::month_first));
  const auto time_of = [](const std::optional<WrittenTime>& written) {
    return written ? std::optional(written->time) : std::nullopt;
  };
  std::string joined;
  for (std::size_t at = 0; at < part.size(); ++at) {
    std::string_view text = part[at];
    if (part.clock_index) {
      text = joined.assign(text).append(" ").append(as_clock(part.clock(at)));
    }
    const auto first = dates_.fits(0) ? day_first.read(text) : std::nullopt;
    auto second = first;
    // A date that starts with its year needs no second reading.
    const bool starts_with_year = first && text.size() > 7 && text[4] == '-' && text[7] == '-';
    if (dates_.fits(1) && !starts_with_year) {
      second = month_first.read(text);
    }
    if (!dates_.add(time_of(first), time_of(second))) {
      throw part.error(at, "not a time; write it like 2024-03-25T08:00:00Z, or remove the row");
    }
    is_local_.push_back(first ? first->is_local : second->is_local);
  }
}

// Read the wrong way round, days that follow each other lie a month apart. That settles it only
// where there are several rows a day: twelve rows might really be twelve months.
DateOrder TimeColumn::settled_order(const RowFault& fault) const {
  const Seconds day_first_s = span_of(dates_, 0);
  const Seconds month_first_s = span_of(dates_, 1);
  const Seconds shorter_s = std::min(day_first_s, month_first_s);
  const bool is_dense = shorter_s < static_cast<double>(is_local_.size()) * day_s / 2;
  if (is_dense && std::max(day_first_s, month_first_s) > 5 * shorter_s) {
    return day_first_s == shorter_s ? DateOrder::day_first : DateOrder::month_first;
  }
  throw fault(dates_.first_difference(),
              "ambiguous: day or month first? To settle it, " +
                  notation_->remedy("set `date_order` to day-first or month-first",
                                    "write the year first, as in 2024-03-25"));
}

WrittenTimes TimeColumn::finish(const RowFault& fault) {
  WrittenTimes written{.notation = *notation_};
  if (is_numeric_.value_or(false)) {
    written.times = numbers_.finish(fault).values;
    written.is_local.assign(written.times.size(),
                            convert_numbers_to_times(written.times, heading_, fault));
  } else {
    std::optional<DateOrder>& order = written.notation.date_order;
    if (dates_.differ()) {
      order = settled_order(fault);
    } else if (dates_.fits(0) != dates_.fits(1)) {
      order = dates_.fits(0) ? DateOrder::day_first : DateOrder::month_first;
    }
    written.times = dates_.take(order == DateOrder::month_first ? 1 : 0);
    written.is_local = std::move(is_local_);
  }
  apply_zone_in_heading(written, heading_);
  return written;
}

WrittenTimes read_written_times(const Column& column, const Notation& notation) {
  TimeColumn times(notation);
  times.add(column);
  return times.finish(column.fault());
}

UnixTime instant_after(std::optional<UnixTime> last, const WrittenTimes& written, std::size_t row,
                       const RowFault& fault) {
  const Notation& notation = written.notation;
  const auto instants = possible_instants(written, row, fault);
  if (last) {
    return *last > (instants.front() + instants.back()) / 2 ? instants.back() : instants.front();
  }
  if (instants.size() > 1 && !notation.repeated_hour) {
    throw fault(row, fmt::format("ambiguous: clocks in the `timezone` {} show this time twice; {}",
                                 notation.zone,
                                 notation.remedy("set `repeated_hour` to first or second",
                                                 "give each time its offset, such as +01:00")));
  }
  return notation.repeated_hour == Occurrence::second ? instants.back() : instants.front();
}

std::vector<UnixTime> resolve_local_times(WrittenTimes written, const RowFault& fault) {
  std::vector<UnixTime>& times = written.times;
  if (written.notation.zone == "UTC" || times.empty()) {
    return std::move(times);
  }
  const bool is_newest_first = times.front() > times.back();
  std::map<double, std::vector<std::size_t>> repeated_rows_by_day;
  for (std::size_t row = 0; row < times.size(); ++row) {
    const auto instants = possible_instants(written, row, fault);
    if (instants.size() == 2) {
      repeated_rows_by_day[std::floor(times[row] / day_s)].push_back(row);
    } else {
      times[row] = instants.front();
    }
  }
  for (auto& [day, rows] : repeated_rows_by_day) {
    if (is_newest_first) {
      std::ranges::reverse(rows);
    }
    const auto second_pass = rows_of_second_pass(rows, times);
    const std::set<std::size_t> later =
        second_pass ? std::set(second_pass->begin(), second_pass->end()) : std::set<std::size_t>();
    for (const std::size_t row : rows) {
      const auto instants = possible_instants(written, row, fault);
      const UnixTime by_order = later.contains(row) ? instants.back() : instants.front();
      times[row] = second_pass ? by_order : instant_after(std::nullopt, written, row, fault);
    }
  }
  return std::move(times);
}

std::vector<UnixTime> read_instants(const Column& column, const Notation& notation) {
  return resolve_local_times(read_written_times(column, notation), column.fault());
}

bool holds_a_date(std::string_view cell) {
  constexpr std::size_t longest_date = 64;
  constexpr std::size_t shortest_date = 6;  // 1/2/24
  return cell.size() >= shortest_date && cell.size() <= longest_date &&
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
  const auto step = [&](std::size_t at) { return numbers[at] - numbers[at - 1]; };
  const bool is_unix = numbers[0] > 1e9 && numbers[0] < 2e12;
  for (std::size_t at = 1; at < numbers.size(); ++at) {
    if (!(step(at) * step(1) > 0) || (!is_unix && step(at) != step(1))) {
      return false;
    }
  }
  return true;
}

}  // namespace edgewise
