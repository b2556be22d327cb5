#include "model/calendar.h"

#include <gmock/gmock.h>

#include <chrono>

#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

// Of a day in 2026.
UnixTime utc_time(int month, int day, double hour = 0) {
  const std::chrono::sys_days date = std::chrono::year(2026) / month / day;
  return static_cast<double>(date.time_since_epoch().count()) * day_s + hour * hour_s;
}

TimeSpan utc_hours(int month, int day, double from_hour, double to_hour) {
  return {utc_time(month, day, from_hour), utc_time(month, day, to_hour)};
}

WeeklyHours on_weekday(std::size_t day, double from_hour, double to_hour) {
  WeeklyHours hours{.days = {}, .from_s = from_hour * hour_s, .to_s = to_hour * hour_s};
  hours.days[day] = true;
  return hours;
}

// Berlin's clocks go forward on Sunday, 29 March 2026, and back on Sunday, 25 October.
std::vector<TimeSpan> in_berlin(const Schedule& schedule, UnixTime from, int days) {
  return spans_of(schedule, "Europe/Berlin", {from, from + days * day_s});
}

TEST(WeeklyHours, StayOnTheClockAcrossDaylightSaving) {
  EXPECT_THAT(
      in_berlin(on_weekday(5, 22, 28), utc_time(3, 21), 16),
      ElementsAre(utc_hours(3, 21, 21, 27), utc_hours(3, 28, 21, 26), utc_hours(4, 4, 20, 26)));
  EXPECT_THAT(in_berlin(on_weekday(5, 22, 28), utc_time(10, 25), 1),
              ElementsAre(utc_hours(10, 24, 20, 27)));
}

TEST(WeeklyHours, LackASkippedHourAndHaveARepeatedOneTwice) {
  EXPECT_THAT(in_berlin(on_weekday(6, 2, 3), utc_time(3, 29), 1), testing::IsEmpty());
  EXPECT_THAT(in_berlin(on_weekday(6, 2.5, 4), utc_time(3, 29), 1),
              ElementsAre(utc_hours(3, 29, 1, 2)));
  EXPECT_THAT(in_berlin(on_weekday(6, 1, 2), utc_time(10, 24), 2),
              ElementsAre(utc_hours(10, 24, 23, 24)));
  EXPECT_THAT(in_berlin(on_weekday(6, 2, 2.5), utc_time(10, 24), 2),
              ElementsAre(utc_hours(10, 25, 0, 1.5)));
}

TEST(TariffByMinute, IsThatOfTheFirstWindowThatHolds) {
  const Tariff tariff{1, {{TimeSpan{120, 180}, 3}, {WeeklyHours{.from_s = 60, .to_s = 240}, 2}}};
  EXPECT_THAT(tariff.by_minute("UTC", 0, 5), ElementsAre(1, 2, 3, 2, 1));
  EXPECT_THAT(tariff.by_minute("UTC", 130, 2), ElementsAre(3, 2));
}

}  // namespace
}  // namespace edgewise
