#pragma once

#include <array>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "model/series.h"

namespace edgewise {

// What depends on the date and the hour: the servers to keep on, and what a kWh costs.

// From one instant up to another.
struct TimeSpan {
  UnixTime from = 0;
  UnixTime to = 0;

  bool operator==(const TimeSpan&) const = default;
};

// The same hours on the site's clock, on some days of each week.
struct WeeklyHours {
  std::array<bool, 7> days{true, true, true, true, true, true, true};  // from Monday
  // Both are counted from the midnight that starts such a day, so `to_s` may be on the next.
  Seconds from_s = 0;
  Seconds to_s = day_s;

  bool operator==(const WeeklyHours&) const = default;
};

using Schedule = std::variant<TimeSpan, WeeklyHours>;

// Each time that the schedule holds and that overlaps `within`, whole and in order. Where clocks go
// back, it lasts from the first time that they show its hours to the last.
std::vector<TimeSpan> spans_of(const Schedule& schedule, const std::string& zone,
                               const TimeSpan& within);

inline constexpr int all_servers = std::numeric_limits<int>::max();

struct CalendarWindow {
  std::string name;  // may be empty
  Schedule schedule;
  int min_servers = all_servers;

  bool operator==(const CalendarWindow&) const = default;
};

struct TariffWindow {
  Schedule schedule;
  double per_kwh = 0;

  bool operator==(const TariffWindow&) const = default;
};

// The money or the CO2 that a kWh costs.
struct Tariff {
  double per_kwh = 0;                 // outside the windows
  std::vector<TariffWindow> windows;  // where they overlap, the first counts

  // Its value in the middle of each of these minutes.
  std::vector<double> by_minute(const std::string& zone, UnixTime start, std::size_t minutes) const;

  bool operator==(const Tariff&) const = default;
};

}  // namespace edgewise
