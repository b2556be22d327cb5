#include "readers/table/heading_zone.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "io/timestamps.h"
#include "model/errors.h"
#include "model/spelling.h"
#include "readers/table/headings.h"

namespace edgewise {
namespace {

// Of "Date GMT+05:30", "Time (+01:00)" or "Time (UTC+5.5)". A bare "UTC" is no match.
std::optional<Seconds> written_offset(const std::string& heading) {
  static const std::regex offset(
      R"((?:(?:utc|gmt) ?|[(\[] ?| (?=[+-]\d\d:?\d\d))([+-]) ?(\d\d?)(?::?(\d\d)|(\.\d\d?))?(?!\d))",
      std::regex::icase);
  std::smatch parts;
  if (!std::regex_search(heading, parts, offset)) {
    return std::nullopt;
  }
  const auto number = [&](int part) { return parts[part].matched ? std::stod(parts[part]) : 0; };
  return (parts[1] == "-" ? -1 : 1) * ((number(2) + number(4)) * hour_s + number(3) * minute_s);
}

std::optional<std::string> iana_name_in(const std::string& heading) {
  static const std::regex name(
      "(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)"
      R"(/[\w/+-]+)");
  std::smatch found;
  return std::regex_search(heading, found, name) ? std::optional(found.str()) : std::nullopt;
}

// Of "Time (Tokyo)" or "Time (New York)".
std::optional<std::string> zone_of_city(const std::string& city) {
  for (const char* region : {"Europe", "America", "Asia", "Australia", "Africa", "Pacific"}) {
    try {
      return parse_time_zone(fmt::format("{}/{}", region, boost::replace_all_copy(city, " ", "_")));
    } catch (const ValueError&) {
      continue;
    }
  }
  return std::nullopt;
}

// In small letters, "et" and "est" are French words. They name a zone only after an underscore or
// a bracket, as in timestamp_cet.
bool names_zone(const std::string& heading, std::string_view name) {
  return std::regex_search(
      heading, std::regex(fmt::format(R"((^|[^A-Z]){}(?![A-Za-z])|[_(\[]{}(?![a-z]))", name,
                                      heading_key(name))));
}

// An abbreviation is only a hint: people write PST all year, and CST and IST each name several
// zones. Returns whether the heading has one, and throws if `zone` does not fit it.
bool fits_an_abbreviation(const std::string& heading, const std::string& zone, UnixTime time) {
  static const std::vector<std::pair<std::string, std::vector<std::string_view>>> usual_zones = {
      {"America/Los_Angeles", {"PST", "PDT", "PT", "Pacific"}},
      {"America/Denver", {"MST", "MDT", "MT", "Mountain"}},
      {"Europe/Berlin", {"CET", "CEST", "MEZ", "MESZ"}},
      {"America/Chicago", {"CST", "CDT", "CT"}},
      {"America/New_York", {"EST", "EDT", "ET", "Eastern"}},
      {"America/Anchorage", {"AKST", "AKDT"}},
      {"America/Halifax", {"AST", "ADT"}},
      {"America/Sao_Paulo", {"BRT", "ART"}},
      {"Pacific/Honolulu", {"HST"}},
      {"Europe/London", {"BST"}},
      {"Europe/Lisbon", {"WET", "WEST"}},
      {"Europe/Helsinki", {"EET", "EEST"}},
      {"Europe/Moscow", {"MSK", "TRT", "EAT"}},
      {"Africa/Johannesburg", {"SAST", "CAT"}},
      {"Africa/Lagos", {"WAT"}},
      {"Asia/Kolkata", {"IST"}},
      {"Asia/Dubai", {"GST"}},
      {"Asia/Karachi", {"PKT"}},
      {"Asia/Bangkok", {"ICT", "WIB"}},
      {"Asia/Singapore", {"SGT", "HKT", "AWST", "MYT", "PHT", "WITA"}},
      {"Asia/Tokyo", {"JST", "KST"}},
      {"Australia/Adelaide", {"ACST", "ACDT"}},
      {"Australia/Sydney", {"AEST", "AEDT"}},
      {"Pacific/Auckland", {"NZST", "NZDT"}}};
  const HeadingWords words(heading);
  for (const auto& [usual, names] : usual_zones) {
    for (const std::string_view name : names) {
      if (!words.has(heading_key(name)) || !names_zone(heading, name)) {
        continue;
      }
      constexpr Seconds half_year_s = 182 * day_s;
      if (zone == "UTC" || (format_local(time, "%z", zone) != format_local(time, "%z", usual) &&
                            format_local(time, "%Z", zone) != name &&
                            format_local(time + half_year_s, "%Z", zone) != name)) {
        throw ValueError(fmt::format(
            "ambiguous: the heading says {}, and times are being read in {}; set `timezone` to the "
            "zone that is meant, such as {}, or write that name in the heading",
            name, zone, usual));
      }
      return true;
    }
  }
  return false;
}

// A word in brackets, such as "Berlin", that is no unit and no part of a date's format.
std::optional<std::string> unknown_word_in_brackets(const std::string& heading) {
  static const std::regex bracketed(R"([(\[]([^()\[\]\d]+)[)\]])");
  static const std::regex understood(
      R"(\b(local|server|browser|iso|unix|epoch|start|end|utc|date|time|timestamp|interval|period|bucket|of|)"
      R"((ms|sec|second|millisecond|min|minute|hr|hour|day)s?|[ymdhstja]+)\b)",
      std::regex::icase);
  std::smatch found;
  if (!std::regex_search(heading, found, bracketed) ||
      std::regex_replace(found.str(1), understood, "").find_first_not_of(" /.:,-") ==
          std::string::npos) {
    return std::nullopt;
  }
  return found.str(1);
}

}  // namespace

HeadingZone zone_in_heading(const std::string& heading, const std::string& zone, UnixTime time) {
  constexpr std::size_t longest_heading = 200;  // std::regex recurses on each character
  const std::string text = boost::replace_all_copy(heading.substr(0, longest_heading), "−", "-");
  if (const auto name = iana_name_in(text)) {
    return {.zone = parse_time_zone(*name)};
  }
  if (const auto offset_s = written_offset(text)) {
    return {.offset_s = offset_s, .zone = zone};
  }
  static const std::regex utc(R"((utc|gmt|zulu)(?![a-z])|\(z\))", std::regex::icase);
  if (std::regex_search(text, utc)) {
    return {.offset_s = 0, .zone = zone};
  }
  const auto word =
      fits_an_abbreviation(text, zone, time) ? std::nullopt : unknown_word_in_brackets(text);
  if (const auto city = word ? zone_of_city(*word) : std::nullopt) {
    return {.zone = *city};
  }
  if (word && zone == "UTC") {
    throw ValueError(fmt::format(
        "ambiguous: is '{}' in the heading a time zone? Set `timezone` to the zone of these times, "
        "such as Etc/UTC",
        excerpt(*word)));
  }
  return {.zone = zone};
}

}  // namespace edgewise
