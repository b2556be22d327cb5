#include "readers/table/dashboard_cell.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <optional>

namespace edgewise {
namespace {

using Multiple = std::pair<std::string_view, double>;

// These stand as words of their own, in any case.
constexpr auto multiple_words = std::to_array<Multiple>({{"thousand", 1e3},
                                                         {"tsd", 1e3},
                                                         {"million", 1e6},
                                                         {"mil", 1e6},
                                                         {"mio", 1e6},
                                                         {"mln", 1e6},
                                                         {"mn", 1e6},
                                                         {"billion", 1e9},
                                                         {"bil", 1e9},
                                                         {"mrd", 1e9},
                                                         {"bn", 1e9},
                                                         {"tri", 1e12}});

// These stand alone, or are joined to one of `prefixed_units`.
constexpr auto prefixes = std::to_array<Multiple>({{"Ki", 0x1p10},
                                                   {"Mi", 0x1p20},
                                                   {"Gi", 0x1p30},
                                                   {"Ti", 0x1p40},
                                                   {"K", 1e3},
                                                   {"k", 1e3},
                                                   {"M", 1e6},
                                                   {"G", 1e9},
                                                   {"T", 1e12},
                                                   {"m", 1e-3},
                                                   {"µ", 1e-6}});

constexpr auto prefixed_units = std::to_array<std::string_view>(
    {"b",   "bit", "byte", "bytes", "bps",   "hz",    "w",        "cores", "c",   "cps", "cpm",
     "ops", "opm", "req",  "reqs",  "reqps", "reqpm", "requests", "rps",   "rpm", "qps"});

std::string_view after_blanks(std::string_view text) {
  for (const std::string_view blank : {" ", "\u00a0", "\u202f"}) {
    text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
  }
  return text;
}

std::string_view first_word(std::string_view text) {
  return text.substr(
      0, std::min({text.find_first_of(" ./"), text.find("\u00a0"), text.find("\u202f")}));
}

// The cores that 1 stands for, in `250m` as Kubernetes writes it, or in `250 millicores`.
std::optional<double> fraction_of_a_core(std::string_view unit) {
  constexpr auto fractions =
      std::to_array<Multiple>({{"m", 1e-3}, {"milli", 1e-3}, {"u", 1e-6}, {"n", 1e-9}});
  for (const auto& [prefix, cores] : fractions) {
    for (const std::string_view word : {"", "core", "cores", "cpu"}) {
      if (unit.starts_with(prefix) && boost::iequals(unit.substr(prefix.size()), word)) {
        return cores;
      }
    }
  }
  return std::nullopt;
}

bool takes_a_prefix(std::string_view unit) {
  return unit.empty() || std::ranges::any_of(prefixed_units, [&](std::string_view known) {
           return known.size() == unit.size() && boost::iequals(unit, known);
         });
}

}  // namespace

DashboardCell parse_dashboard_cell(std::string_view cell) {
  // The digits of a period, as in `120 req/5m`, belong to the unit.
  const std::string_view before_period =
      cell.substr(0, std::min(cell.find('/'), cell.find(" per ")));
  const std::size_t end = before_period.find_last_of("0123456789") + 1;
  const std::string_view number = cell.substr(0, end);
  const std::string_view suffix = after_blanks(cell.substr(end));
  // A date or a fraction, such as 3/4, is left whole, so that it is refused as a number.
  const bool is_a_fraction = suffix.starts_with('/') &&
                             suffix.find_first_not_of("/0123456789: ") == std::string_view::npos;
  if (suffix.empty() || suffix == "." || suffix == "," || is_a_fraction) {
    return {.number = cell};
  }
  if (const auto cores = fraction_of_a_core(suffix)) {
    return {number, *cores, cores_unit};
  }
  const std::string_view word = first_word(suffix);
  for (const auto& [name, multiplier] : multiple_words) {
    const std::string_view singular = word.substr(0, word.size() - (word.ends_with('s') ? 1 : 0));
    if (singular.size() == name.size() && boost::iequals(singular, name)) {
      const bool is_abbreviated = suffix.substr(word.size()).starts_with('.');
      return {number, multiplier,
              after_blanks(suffix.substr(word.size() + (is_abbreviated ? 1 : 0)))};
    }
  }
  for (const auto& [prefix, multiplier] : prefixes) {
    // People write mb for megabytes, and nobody means millibits.
    const bool may_be_small = multiplier > 1 || word.find_first_of("bB") == std::string_view::npos;
    if (word.starts_with(prefix) && may_be_small && takes_a_prefix(word.substr(prefix.size()))) {
      return {number, multiplier, after_blanks(suffix.substr(prefix.size()))};
    }
  }
  return {.number = number, .unit = suffix};
}

}  // namespace edgewise
