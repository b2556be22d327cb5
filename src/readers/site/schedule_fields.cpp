#include "readers/site/schedule_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/timestamps.h"

namespace edgewise {
namespace {

using Weekdays = decltype(WeeklyHours::days);

constexpr auto weekday_names = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// Takes tue, tues, tuesday and tuesdays.
std::size_t parse_weekday(std::string_view word) {
  for (std::size_t day = 0; day < weekday_names.size() && word.size() >= 2; ++day) {
    if (fmt::format("{}s", weekday_names[day]).starts_with(word)) {
      return day;
    }
  }
  throw ValueError("write days such as tue, mon-fri, [sat, sun], weekdays or daily");
}

Weekdays parse_weekdays(std::string_view text) {
  constexpr auto spellings =
      std::to_array<std::pair<const char*, const char*>>({{"\u2013", "-"},
                                                          {" to ", "-"},
                                                          {" -", "-"},
                                                          {"- ", "-"},
                                                          {" and ", ","},
                                                          {".", ""},
                                                          {"every day", "mon-sun"},
                                                          {"daily", "mon-sun"},
                                                          {"weekdays", "mon-fri"},
                                                          {"weekends", "sat-sun"},
                                                          {"weekend", "sat-sun"}});
  std::string plain = boost::to_lower_copy(std::string(text));
  for (const auto& [typed, meant] : spellings) {
    boost::replace_all(plain, typed, meant);
  }
  std::vector<std::string> ranges;
  boost::split(
      ranges, plain, [](char letter) { return letter == ',' || letter == ' '; },
      boost::token_compress_on);
  Weekdays days{};
  for (const std::string& range : ranges) {
    const std::size_t dash = range.find('-');
    const std::size_t first = parse_weekday(range.substr(0, dash));
    const std::size_t last =
        dash == std::string::npos ? first : parse_weekday(range.substr(dash + 1));
    for (std::size_t day = first; day != last; day = (day + 1) % days.size()) {
      days[day] = true;
    }
    days[last] = true;
  }
  return days;
}

Weekdays read_weekdays(const Field& field) {
  if (!field.present()) {
    return WeeklyHours().days;
  }
  Weekdays days{};
  for (const Field& item : field.is_list() ? field.items(days.size()) : std::vector{field}) {
    const Weekdays more = item.read(parse_weekdays).value_or(Weekdays{});
    std::ranges::transform(days, more, days.begin(), std::logical_or());
  }
  return days;
}

// From midnight. Takes 22:00, 22:00:00, 22, 10pm, 10:30 PM, 24:00, noon and midnight.
std::optional<Seconds> time_of_day(std::string text) {
  if (const std::string word = boost::to_lower_copy(text); word == "noon" || word == "midnight") {
    return word == "noon" ? day_s / 2 : 0;
  }
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits == 0 || digits > 2) {
    return std::nullopt;
  }
  if (text.find(':') == std::string::npos) {
    text.insert(digits, ":00");
  }
  if (text == "24:00" || text == "24:00:00") {
    return day_s;
  }
  const auto written = TimeReader(DateOrder::day_first).read("1970-01-01 " + text);
  return written && written->is_local ? std::optional(std::floor(written->time)) : std::nullopt;
}

// If the text is a date with no time.
std::optional<TimeSpan> whole_day(std::string_view text, const std::string& zone) {
  const auto written = TimeReader(DateOrder::day_first).read(text);
  const auto other = TimeReader(DateOrder::month_first).read(text);
  if (text.find(':') != std::string_view::npos || (!written && !other)) {
    return std::nullopt;
  }
  // Some zones skip a midnight, so the day is found by its noon.
  const UnixTime midnight = parse_timestamp(text, "UTC");
  const std::vector<UnixTime> noon = instants_of({midnight + day_s / 2, true}, zone);
  if (std::fmod(midnight, day_s) != 0 || noon.empty()) {
    return std::nullopt;
  }
  return TimeSpan{next_midnight(noon.front() - day_s, zone), next_midnight(noon.front(), zone)};
}

std::string format_time_of_day(Seconds time) {
  return format_local(time, std::fmod(time, minute_s) == 0 ? "%H:%M" : "%H:%M:%S", "UTC");
}

// Such as 2026-11-27 6am. A date's midnight could be at either end of it, so that is not taken.
std::optional<UnixTime> date_with_time_of_day(std::string_view text, const std::string& zone) {
  for (std::size_t space = text.find(' '); space != std::string_view::npos;
       space = text.find(' ', space + 1)) {
    const std::string_view date = text.substr(0, space);
    const std::string rest = boost::to_lower_copy(std::string(text.substr(space + 1)));
    const std::optional<Seconds> time = time_of_day(rest);
    if (time && *time < day_s && rest != "midnight" && whole_day(date, zone)) {
      return parse_timestamp(fmt::format("{} {}", date, format_time_of_day(*time)), zone);
    }
  }
  return std::nullopt;
}

// A time on any day, or a stretch of one date: all of it, or one instant.
using WindowEdge = std::variant<Seconds, TimeSpan>;

WindowEdge parse_window_edge(std::string_view text, const std::string& zone) {
  if (const auto time = time_of_day(std::string(text))) {
    return *time;
  }
  if (const auto day = whole_day(text, zone)) {
    return *day;
  }
  if (const std::string_view end = " 24:00"; text.ends_with(end)) {
    if (const auto day = whole_day(text.substr(0, text.size() - end.size()), zone)) {
      return TimeSpan{day->to, day->to};
    }
  }
  if (TimeReader(DateOrder::day_first).read(text) ||
      TimeReader(DateOrder::month_first).read(text)) {
    const UnixTime instant = parse_timestamp(text, zone);
    return TimeSpan{instant, instant};
  }
  if (const auto instant = date_with_time_of_day(text, zone)) {
    return TimeSpan{*instant, *instant};
  }
  // YAML 1.1 takes 22:00 for a number in base 60, and a tool that rewrites the file leaves 1320.
  if (text.find_first_not_of("0123456789") == std::string_view::npos) {
    throw ValueError(
        "write a time with its colon, such as \"22:00\"; the quotes keep other YAML tools from "
        "making a number of it");
  }
  throw ValueError(
      "write a time on the site's clock, such as 22:00, or a date that exists, such as 2026-11-27 "
      "or 2026-11-27 06:00");
}

std::optional<Schedule> weekly_schedule(const Field& window, const Weekdays& days, Seconds from_s,
                                        Seconds to_s) {
  if (from_s == day_s) {
    window["from"].reject("that is the next day; write 00:00, and name that day");
    return std::nullopt;
  }
  return WeeklyHours{days, from_s, to_s > from_s ? to_s : to_s + day_s};
}

std::optional<Schedule> one_off_schedule(const Field& window, const TimeSpan& span) {
  if (window["days"].present()) {
    window["days"].reject("a window with dates comes only once; remove `days`, or the dates");
    return std::nullopt;
  }
  if (span.to <= span.from) {
    window["to"].reject("it is not after `from`; correct one of the two");
    return std::nullopt;
  }
  return span;
}

}  // namespace

std::optional<Schedule> read_schedule(const Field& window, const std::string& zone) {
  const Weekdays days = read_weekdays(window["days"]);
  if (window["days"].present() && !window["from"].present() && !window["to"].present()) {
    return WeeklyHours{.days = days};
  }
  const auto parse = [&](std::string_view text) { return parse_window_edge(text, zone); };
  const auto from = window.required("from", "22:00").read(parse);
  const auto to = window.required("to", "02:00").read(parse);
  if (!from || !to) {
    return std::nullopt;
  }
  if (from->index() != to->index()) {
    window["to"].reject(
        "only one of `from` and `to` has a date; give one to both, or to neither if the window "
        "recurs");
    return std::nullopt;
  }
  if (std::holds_alternative<Seconds>(*from)) {
    return weekly_schedule(window, days, std::get<Seconds>(*from), std::get<Seconds>(*to));
  }
  return one_off_schedule(window, {std::get<TimeSpan>(*from).from, std::get<TimeSpan>(*to).to});
}

Json schedule_to_json(const Schedule& schedule) {
  if (const auto* span = std::get_if<TimeSpan>(&schedule)) {
    return {{"from", format_timestamp(span->from)}, {"to", format_timestamp(span->to)}};
  }
  const auto& hours = std::get<WeeklyHours>(schedule);
  Json json = Json::object();
  for (std::size_t day = 0; day < hours.days.size() && hours.days != WeeklyHours().days; ++day) {
    if (hours.days[day]) {
      json["days"].push_back(std::string(weekday_names[day].substr(0, 3)));
    }
  }
  json["from"] = format_time_of_day(hours.from_s);
  json["to"] = format_time_of_day(hours.to_s);
  return json;
}

}  // namespace edgewise
