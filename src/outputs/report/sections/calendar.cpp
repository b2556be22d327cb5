#include <fmt/format.h>

#include <array>

#include "io/timestamps.h"
#include "outputs/report/sections.h"

namespace edgewise {
namespace {

std::string days_text(const WeeklyHours& hours) {
  constexpr std::array names{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  std::vector<std::string_view> days;
  for (std::size_t day = 0; day < names.size(); ++day) {
    if (hours.days[day]) {
      days.emplace_back(names[day]);
    }
  }
  return days.size() == names.size() ? "every day" : fmt::to_string(fmt::join(days, ", "));
}

// Its days, when it opens and closes, and its length.
std::vector<std::string> schedule_cells(const Schedule& schedule, const std::string& zone) {
  const auto length = [](Seconds length_s) { return fmt::format("{:.4g} h", length_s / hour_s); };
  if (const auto* span = std::get_if<TimeSpan>(&schedule)) {
    const auto date = [&](UnixTime time) { return format_local(time, "%a %d %b %Y %H:%M", zone); };
    return {"once", date(span->from), date(span->to), length(span->to - span->from)};
  }
  const auto& hours = std::get<WeeklyHours>(schedule);
  const auto clock = [](Seconds time) { return format_local(time, "%H:%M", "UTC"); };
  return {days_text(hours), clock(hours.from_s),
          clock(hours.to_s) + (hours.to_s >= day_s ? " the next day" : ""),
          length(hours.to_s - hours.from_s)};
}

}  // namespace

std::optional<ReportSection> calendar_section(const Scenario& scenario,
                                              const Evaluation& /*evaluation*/) {
  const Site& site = scenario.site;
  if (site.calendar.empty()) {
    return std::nullopt;
  }
  TextTable table{.headings = {"Window", "Days", "From", "To", "Length", "Servers on"}};
  for (const CalendarWindow& window : site.calendar) {
    std::vector<std::string> row = schedule_cells(window.schedule, site.timezone);
    row.insert(row.begin(),
               window.name.empty() ? std::to_string(table.rows.size() + 1) : window.name);
    row.push_back(
        window.min_servers == all_servers ? "all" : fmt::format("at least {}", window.min_servers));
    table.rows.push_back(std::move(row));
  }
  return ReportSection{.heading = "Calendar",
                       .paragraphs = {fmt::format(
                           "As it was read from the site file. Times are in {}.", site.timezone)},
                       .tables = {table}};
}

}  // namespace edgewise
