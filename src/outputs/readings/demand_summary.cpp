#include "outputs/readings/demand_summary.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text_table.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

struct DemandTally {
  std::size_t intervals = 0;
  std::size_t gaps = 0;
  double total = 0;
  double peak = 0;
  std::optional<UnixTime> peak_at;

  void add(UnixTime time, const std::optional<double>& count) {
    ++intervals;
    gaps += count ? 0 : 1;
    total += count.value_or(0);
    if (count && (!peak_at || *count > peak)) {
      peak = *count;
      peak_at = time;
    }
  }
  double coverage() const { return 1 - static_cast<double>(gaps) / static_cast<double>(intervals); }
};

// Without the last digits that sums of rates leave, and whole where it is whole.
Json request_count(double count) {
  const double rounded = std::round(count * 1e6) / 1e6;
  return rounded == std::floor(rounded) && rounded < 1e15 ? Json(std::llround(rounded))
                                                          : Json(rounded);
}

Json demand_by_day(const Series& counts, const std::string& zone) {
  const auto time_of = [&](std::size_t slot) {
    return counts.start + counts.interval_s * static_cast<double>(slot);
  };
  Json days = Json::array();
  for (std::size_t slot = 0; slot < counts.values.size();) {
    const UnixTime start = time_of(slot);
    const UnixTime end = next_midnight(start, zone);
    DemandTally day;
    do {
      day.add(time_of(slot), counts.values[slot]);
      ++slot;
    } while (slot < counts.values.size() && time_of(slot) < end);
    days.push_back(
        {{"date", format_local(start, "%Y-%m-%d", zone)},
         {"hours", static_cast<double>(day.intervals) * counts.interval_s / hour_s},
         {"coverage", day.coverage()},
         {"total", day.peak_at ? request_count(day.total) : Json()},
         {"peak", day.peak_at ? request_count(day.peak) : Json()},
         {"peak_at", day.peak_at ? Json(format_local(*day.peak_at, "%H:%M", zone)) : Json()}});
  }
  return days;
}

std::string shown_figure(const Json& figure) {
  if (figure.is_number()) {
    return fmt::format("{:.10g}", std::round(figure.get<double>() * 100) / 100);
  }
  return figure.is_string() ? figure.get<std::string>() : "";
}

std::string shown_coverage(const Json& figures) {
  return fmt::format("{:g}%", std::floor(1e4 * figures["coverage"].get<double>()) / 100);
}

}  // namespace

Json demand_summary(const DemandReading& reading, const std::string& zone) {
  const Series& counts = reading.counts;
  DemandTally all;
  for (const auto& count : counts.values) {
    all.add(0, count);
  }
  return {{"version", 1},
          {"format", reading.format},
          {"column", reading.column},
          {"unit", demand_unit_names()[static_cast<int>(reading.unit)]},
          {"interval_s", request_count(counts.interval_s)},
          {"start", format_timestamp(counts.start)},
          {"end", format_timestamp(counts.end())},
          {"intervals", all.intervals},
          {"total", request_count(all.total)},
          {"peak", request_count(all.peak)},
          {"gaps", all.gaps},
          {"coverage", all.coverage()},
          {"warnings", reading.notes},
          {"timezone", zone},
          {"days", demand_by_day(counts, zone)}};
}

std::string demand_summary_text(const Json& summary) {
  const auto shown = [&](const char* key) { return shown_figure(summary[key]); };
  const Seconds interval_s = summary["interval_s"].get<double>();
  const std::string column = shown("column");
  const std::string head = fmt::format(
      "Format     {}\nColumn     {}\nUnit       {}\nSpan       {} to {}\n"
      "Intervals  {} of {}; {} missing (coverage {})\n"
      "Requests   {}; at most {} in an interval ({:.4g} a second)\n\n",
      shown("format"), column.empty() ? "-" : excerpt(column), shown("unit"), shown("start"),
      shown("end"), shown("intervals"), format_duration(interval_s), shown("gaps"),
      shown_coverage(summary), shown("total"), shown("peak"),
      summary["peak"].get<double>() / interval_s);

  constexpr std::size_t most_days_shown = 31;
  const Json& days = summary["days"];
  TextTable table{
      .headings = {"Day in " + shown("timezone"), "Hours", "Coverage", "Requests", "Peak", "At"}};
  for (std::size_t index = 0; index < std::min(days.size(), most_days_shown); ++index) {
    const Json& day = days[index];
    table.rows.push_back({shown_figure(day["date"]), shown_figure(day["hours"]),
                          shown_coverage(day), shown_figure(day["total"]),
                          shown_figure(day["peak"]), shown_figure(day["peak_at"])});
  }
  const std::size_t hidden = days.size() - table.rows.size();
  return head + to_text(table) +
         (hidden > 0 ? fmt::format("--json has {} more days.\n", hidden) : "");
}

}  // namespace edgewise
