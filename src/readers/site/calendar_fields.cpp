#include "readers/site/calendar_fields.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

#include "io/timestamps.h"
#include "readers/site/schedule_fields.h"

namespace edgewise {
namespace {

constexpr std::size_t most_windows = 1000;

int parse_window_servers(std::string_view text, std::int64_t servers) {
  if (boost::to_lower_copy(std::string(text)) == "all") {
    return all_servers;
  }
  const std::string remedy = fmt::format("write a number from 1 to {}, or all", servers);
  std::int64_t count = 0;
  try {
    count = parse_integer(text);
  } catch (const ValueError&) {
    throw ValueError(remedy);
  }
  // A site with no servers has an error of its own.
  if (count < 1 || (count > servers && servers > 0)) {
    throw ValueError(remedy);
  }
  return static_cast<int>(count);
}

std::optional<double> read_per_kwh(const Field& field, std::string_view most) {
  return field.read(parse_number, "0", most);
}

Tariff read_hourly_tariff(const Field& field, std::string_view most) {
  constexpr std::size_t hours_a_day = 24;
  const std::vector<Field> hours = field.items(most_windows);
  if (!hours.empty() && (hours.size() != hours_a_day || hours.front().is_map())) {
    field.reject(
        "a list has 24 numbers, one for each hour from 00:00; write those, or windows such as "
        "{default: 0.2, windows: [{from: 07:00, to: 21:00, value: 0.3}]}");
    return {};
  }
  Tariff tariff;
  for (const Field& hour : hours) {
    const Seconds from_s = hour_s * static_cast<double>(tariff.windows.size());
    tariff.windows.push_back({WeeklyHours{.from_s = from_s, .to_s = from_s + hour_s},
                              read_per_kwh(hour, most).value_or(0)});
  }
  return tariff;
}

Tariff read_tariff_windows(const Field& field, const std::string& zone, std::string_view most) {
  field.allow_keys({"default", "windows"});
  Tariff tariff{.per_kwh = read_per_kwh(field.required("default", "0.2"), most).value_or(0)};
  for (const Field& window : field["windows"].items(most_windows)) {
    window.allow_keys({"name", "days", "from", "to", "value"});
    const auto schedule = read_schedule(window, zone);
    const auto per_kwh = read_per_kwh(window.required("value", "0.3"), most);
    if (schedule && per_kwh) {
      tariff.windows.push_back({*schedule, *per_kwh});
    }
  }
  return tariff;
}

// As `from: 9, to: 5` does. A night that starts in the evening may well be that long.
bool looks_like_a_12_hour_clock(const Schedule& schedule) {
  const auto* hours = std::get_if<WeeklyHours>(&schedule);
  if (hours == nullptr) {
    return false;
  }
  const Seconds length_s = hours->to_s - hours->from_s;
  return hours->from_s < 13 * hour_s && hours->to_s > day_s && length_s > day_s / 2 &&
         length_s < day_s;
}

}  // namespace

std::vector<CalendarWindow> read_calendar(const Field& field, const Site& site) {
  std::vector<CalendarWindow> calendar;
  if (field.is_empty()) {
    return calendar;
  }
  for (const Field& window : field.items(most_windows)) {
    window.allow_keys({"name", "days", "from", "to", "min_servers"});
    const std::string name = excerpt(window["name"].text().value_or(""));
    const auto schedule = read_schedule(window, site.timezone);
    const auto servers = window.required("min_servers", "all").read([&](std::string_view text) {
      return parse_window_servers(text, std::ssize(site.servers));
    });
    if (schedule && servers) {
      calendar.push_back({name, *schedule, *servers});
    }
  }
  return calendar;
}

Json calendar_to_json(const std::vector<CalendarWindow>& calendar) {
  Json windows = Json::array();
  for (const CalendarWindow& window : calendar) {
    Json json = Json::object();
    if (!window.name.empty()) {
      json["name"] = window.name;
    }
    json.update(schedule_to_json(window.schedule));
    json["min_servers"] =
        window.min_servers == all_servers ? Json("all") : Json(window.min_servers);
    windows.push_back(std::move(json));
  }
  return windows;
}

// A window that is past today may still lie in the history, and count in a replay.
void warn_of_idle_windows(Scenario& scenario) {
  const Site& site = scenario.site;
  for (std::size_t at = 0; at < site.calendar.size(); ++at) {
    const CalendarWindow& window = site.calendar[at];
    const std::string name = window.name.empty() ? std::to_string(at + 1) : window.name;
    const auto* span = std::get_if<TimeSpan>(&window.schedule);
    if (span != nullptr && span->to <= scenario.history.start) {
      scenario.warnings.push_back(
          fmt::format("calendar.{} ended at {}, before the history starts; check its year, or "
                      "remove it",
                      name, format_timestamp(span->to)));
    } else if (window.min_servers < site.min_servers) {
      scenario.warnings.push_back(
          fmt::format("calendar.{} changes nothing, as a window cannot lower the site's "
                      "min_servers of {}; lower that, and give the other hours a window",
                      name, site.min_servers));
    } else if (looks_like_a_12_hour_clock(window.schedule)) {
      const auto& hours = std::get<WeeklyHours>(window.schedule);
      scenario.warnings.push_back(
          fmt::format("calendar.{} lasts {:.3g} hours, across midnight; if it is to end on the "
                      "same day, write `to: {}`",
                      name, (hours.to_s - hours.from_s) / hour_s,
                      format_local(hours.to_s - day_s / 2, "%H:%M", "UTC")));
    }
  }
}

std::optional<Tariff> read_tariff(const Field& field, const std::string& zone,
                                  std::string_view most) {
  if (field.is_list()) {
    return read_hourly_tariff(field, most);
  }
  if (field.is_map()) {
    return read_tariff_windows(field, zone, most);
  }
  const auto per_kwh = read_per_kwh(field, most);
  return per_kwh ? std::optional(Tariff{.per_kwh = *per_kwh}) : std::nullopt;
}

Json tariff_to_json(const Tariff& tariff) {
  if (tariff.windows.empty()) {
    return tariff.per_kwh;
  }
  Json windows = Json::array();
  for (const TariffWindow& window : tariff.windows) {
    Json json = schedule_to_json(window.schedule);
    json["value"] = window.per_kwh;
    windows.push_back(std::move(json));
  }
  return {{"default", tariff.per_kwh}, {"windows", windows}};
}

}  // namespace edgewise
