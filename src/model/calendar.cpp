#include "model/calendar.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace edgewise {
namespace {

using CivilLookup = cctz::time_zone::civil_lookup;

UnixTime unix_time_of(const cctz::time_point<cctz::seconds>& instant) {
  return static_cast<UnixTime>(instant.time_since_epoch().count());
}

cctz::civil_day day_at(UnixTime time, const cctz::time_zone& clocks) {
  const cctz::time_point<cctz::seconds> instant{cctz::seconds(std::llround(time))};
  return cctz::civil_day(cctz::convert(instant, clocks));
}

TimeSpan span_on(const cctz::civil_day& day, const WeeklyHours& hours,
                 const cctz::time_zone& clocks) {
  const cctz::civil_second midnight(day);
  const cctz::civil_second first_second = midnight + std::llround(hours.from_s);
  const CivilLookup last_second = clocks.lookup(midnight + (std::llround(hours.to_s) - 1));
  return {unix_time_of(cctz::convert(first_second, clocks)),
          last_second.kind == CivilLookup::SKIPPED ? unix_time_of(last_second.trans)
                                                   : unix_time_of(last_second.post) + 1};
}

std::vector<TimeSpan> weekly_spans_around(const WeeklyHours& hours, const std::string& zone,
                                          const TimeSpan& within) {
  cctz::time_zone clocks;
  cctz::load_time_zone(zone, &clocks);
  std::vector<TimeSpan> spans;
  const cctz::civil_day last = day_at(within.to, clocks);
  // The hours of the day before may last past midnight.
  for (cctz::civil_day day = day_at(within.from - 1, clocks) - 1; day <= last; ++day) {
    if (hours.days[static_cast<std::size_t>(cctz::get_weekday(day))]) {
      spans.push_back(span_on(day, hours, clocks));
    }
  }
  return spans;
}

}  // namespace

std::vector<TimeSpan> spans_of(const Schedule& schedule, const std::string& zone,
                               const TimeSpan& within) {
  std::vector<TimeSpan> spans;
  if (const auto* hours = std::get_if<WeeklyHours>(&schedule)) {
    spans = weekly_spans_around(*hours, zone, within);
  } else {
    spans.push_back(std::get<TimeSpan>(schedule));
  }
  std::erase_if(spans, [&](const TimeSpan& span) {
    return std::max(span.from, within.from) >= std::min(span.to, within.to);
  });
  return spans;
}

std::vector<double> Tariff::by_minute(const std::string& zone, UnixTime start,
                                      std::size_t minutes) const {
  const auto count = static_cast<double>(minutes);
  const auto first_minute_from = [&](UnixTime time) {
    const double minute = std::ceil((time - start) / minute_s - 0.5);
    return static_cast<std::ptrdiff_t>(std::clamp(minute, 0.0, count));
  };
  const TimeSpan whole{start, start + count * minute_s};
  std::vector<double> values(minutes, per_kwh);
  for (const TariffWindow& window : std::views::reverse(windows)) {
    for (const TimeSpan& span : spans_of(window.schedule, zone, whole)) {
      std::fill(values.begin() + first_minute_from(span.from),
                values.begin() + first_minute_from(span.to), window.per_kwh);
    }
  }
  return values;
}

}  // namespace edgewise
