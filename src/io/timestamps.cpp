#include "io/timestamps.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <cmath>

#include "model/errors.h"

namespace edgewise {
namespace {

using Instant = std::chrono::time_point<std::chrono::system_clock, std::chrono::milliseconds>;

constexpr UnixTime latest_time = 7.3e9;  // about the year 2200

std::vector<std::string> date_formats(DateOrder order) {
  std::vector<std::string> dates = {
      "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y",  "%d %b %Y",    "%d-%b-%Y",
      "%d-%b-%y", "%d/%b/%Y", "%b %d %Y", "%d %b %y", "%d. %b %Y", "%a %d %b %Y", "%a %b %d %Y"};
  if (order == DateOrder::day_first) {
    dates.insert(dates.end(), {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"});
  } else {
    dates.insert(dates.end(), {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"});
  }
  return dates;
}

// 20240325, 2024032508, 202403250800 and 20240325T080000, spelt with their separators. Unix times
// do not look like these until 2032.
std::string with_separators(std::string text) {
  constexpr std::size_t date_digits = 8;
  const auto leading_digits = [&] {
    return std::min(text.find_first_not_of("0123456789"), text.size());
  };
  if (leading_digits() == date_digits && text[date_digits] == 'T' &&
      text.find(':') != date_digits + 3) {
    text.erase(date_digits, 1);
  }
  const std::size_t digits = leading_digits();
  if (digits < date_digits || digits > date_digits + 6 || digits % 2 != 0) {
    return text;
  }
  if (digits > date_digits) {
    text.insert(digits, date_digits + 6 - digits, '0');
    text.insert(12, 1, ':').insert(10, 1, ':').insert(date_digits, 1, ' ');
  }
  return text.insert(6, 1, '-').insert(4, 1, '-');
}

// Evens out what does not change the meaning, so that fewer formats are needed.
std::string plain_spelling(std::string_view text) {
  std::string plain = with_separators(std::string(text));
  for (const char* gap : {" @ ", ", ", "\u00a0", "\u202f"}) {
    boost::replace_all(plain, gap, " ");
  }
  for (const char* utc : {"UTC", "GMT"}) {
    boost::replace_first(plain, utc, plain.ends_with(utc) ? "Z" : "");
  }
  return plain;
}

// The number that `count` digits at `at` spell, or -1.
inline int digits_at(std::string_view text, std::size_t at, std::size_t count) {
  int number = 0;
  for (std::size_t place = at; place < at + count; ++place) {
    if (place >= text.size() || text[place] < '0' || text[place] > '9') {
      return -1;
    }
    number = 10 * number + (text[place] - '0');
  }
  return number;
}

// Of Z, +01:00 or +0100.
std::optional<Seconds> iso_offset(std::string_view text) {
  if (text == "Z") {
    return 0;
  }
  const bool has_colon = text.size() == 6 && text[3] == ':';
  const int hours = digits_at(text, 1, 2);
  const int minutes = digits_at(text, has_colon ? 4 : 3, 2);
  if ((!has_colon && text.size() != 5) || (text[0] != '+' && text[0] != '-') || hours < 0 ||
      hours > 23 || minutes < 0 || minutes > 59) {
    return std::nullopt;
  }
  return (text[0] == '-' ? -1 : 1) * (hours * hour_s + minutes * minute_s);
}

// Large files write 2024-03-25T08:00:00.250Z or the like, which this reads far quicker than cctz.
std::optional<WrittenTime> read_iso_8601(std::string_view text) {
  constexpr std::size_t seconds_end = 19;
  if (text.size() < seconds_end || text[4] != '-' || text[7] != '-' ||
      (text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':') {
    return std::nullopt;
  }
  const int year = digits_at(text, 0, 4);
  const auto date = std::chrono::year(year) / digits_at(text, 5, 2) / digits_at(text, 8, 2);
  const unsigned hour = digits_at(text, 11, 2);
  const unsigned minute = digits_at(text, 14, 2);
  const unsigned second = digits_at(text, 17, 2);
  if (year < 1971 || year > 2199 || !date.ok() || hour > 23 || minute > 59 || second > 59) {
    return std::nullopt;
  }
  const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  std::int64_t milliseconds = (((days * 24 + hour) * 60 + minute) * 60 + second) * 1000;
  std::size_t end = seconds_end;
  if (end < text.size() && (text[end] == '.' || text[end] == ',') &&
      digits_at(text, end + 1, 1) >= 0) {
    for (std::int64_t place = 100; digits_at(text, ++end, 1) >= 0; place /= 10) {
      milliseconds += place * (text[end] - '0');
    }
  }
  const UnixTime time = static_cast<double>(milliseconds) / 1e3;
  if (end == text.size()) {
    return WrittenTime{.time = time, .is_local = true};
  }
  const auto offset_s = iso_offset(text.substr(end));
  return offset_s ? std::optional(WrittenTime{.time = time - *offset_s}) : std::nullopt;
}

cctz::time_zone load_zone(const std::string& name) {
  // A table asks for the same zone on every row.
  thread_local std::pair<std::string, cctz::time_zone> last{"UTC", cctz::utc_time_zone()};
  if (name == last.first) {
    return last.second;
  }
  cctz::time_zone zone;
  // cctz would also open a path, or take the zone of the machine that it runs on.
  const bool is_a_name = !name.empty() && !name.starts_with('/') && name != "localtime" &&
                         name.find_first_of(".:") == std::string::npos;
  if (!is_a_name || !cctz::load_time_zone(name, &zone)) {
    throw ValueError("unknown time zone; write an IANA name, such as Europe/Berlin or UTC");
  }
  last = {name, zone};
  return zone;
}

Instant instant_at(UnixTime time) {
  return Instant{std::chrono::milliseconds(std::llround(time * 1e3))};
}

}  // namespace

TimeReader::TimeReader(DateOrder order) {
  for (const std::string& date : date_formats(order)) {
    for (const char* time : {"T%H:%M:%E*S", " %H:%M:%E*S", "T%H:%M", " %H:%M", " %I:%M:%S %p",
                             " %I:%M %p", ":%H:%M:%E*S"}) {
      formats_.push_back(date + time);
      formats_.push_back(date + time + " %Ez");
    }
    formats_.push_back(date);
  }
}

std::optional<WrittenTime> TimeReader::read(std::string_view text) {
  if (const auto time = read_iso_8601(text)) {
    return time;
  }
  const std::string plain = plain_spelling(text);
  for (auto format = formats_.begin(); format != formats_.end(); ++format) {
    Instant instant;
    if (!cctz::parse(*format, plain, cctz::utc_time_zone(), &instant)) {
      continue;
    }
    // %Y also takes two digits; such a year falls outside the range, and %y gets its turn.
    const UnixTime time = std::chrono::duration<double>(instant.time_since_epoch()).count();
    if (time >= 0 && time < latest_time) {
      std::rotate(formats_.begin(), format, format + 1);
      return WrittenTime{.time = time, .is_local = !formats_.front().ends_with("%Ez")};
    }
  }
  return std::nullopt;
}

std::vector<UnixTime> instants_of(const WrittenTime& written, const std::string& zone) {
  if (!written.is_local) {
    return {written.time};
  }
  const double whole = std::floor(written.time);
  const auto found =
      load_zone(zone).lookup(cctz::civil_second() + static_cast<std::int64_t>(whole));
  const auto to_unix = [&](const auto& instant) {
    return static_cast<double>(instant.time_since_epoch().count()) + (written.time - whole);
  };
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return {};
  }
  if (found.kind == cctz::time_zone::civil_lookup::REPEATED) {
    return {to_unix(found.pre), to_unix(found.post)};
  }
  return {to_unix(found.pre)};
}

std::string parse_time_zone(std::string_view name) {
  load_zone(std::string(name));
  return std::string(name);
}

UnixTime parse_timestamp(std::string_view text, const std::string& zone) {
  const auto day_first = TimeReader(DateOrder::day_first).read(text);
  const auto month_first = TimeReader(DateOrder::month_first).read(text);
  if (!day_first && !month_first) {
    throw ValueError("write a timestamp such as 2024-03-25T00:00:00Z");
  }
  if (day_first && month_first && day_first->time != month_first->time) {
    throw ValueError("ambiguous: day or month first? Write the year first, as in 2024-03-25");
  }
  const auto instants = instants_of(day_first ? *day_first : *month_first, zone);
  if (instants.size() != 1) {
    throw ValueError(fmt::format(
        "clocks in {} change at this time; add the offset from UTC, such as +01:00", zone));
  }
  return instants.front();
}

std::string format_timestamp(UnixTime time) {
  return cctz::format("%Y-%m-%dT%H:%M:%E*SZ", instant_at(time), cctz::utc_time_zone());
}

std::string format_local(UnixTime time, const std::string& format, const std::string& zone) {
  return cctz::format(format, instant_at(time), load_zone(zone));
}

UnixTime next_midnight(UnixTime time, const std::string& zone) {
  const cctz::time_zone clocks = load_zone(zone);
  const cctz::civil_day today(cctz::convert(instant_at(time), clocks));
  return static_cast<double>(cctz::convert(today + 1, clocks).time_since_epoch().count());
}

}  // namespace edgewise
