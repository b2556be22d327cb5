#include "readers/table/dashboard_cell.h"

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <optional>

namespace edgewise {
namespace {

std::string_view after_blanks(std::string_view text) {
  for (const std::string_view blank : {" ", "\u00a0", "\u202f"}) {
    text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
  }
  return text;
}

// The cores that 1 stands for, in `250m` as Kubernetes writes it, or in `250 millicores`.
std::optional<double> fraction_of_a_core(std::string_view unit) {
  constexpr auto fractions = std::to_array<std::pair<std::string_view, double>>(
      {{"m", 1e-3}, {"milli", 1e-3}, {"u", 1e-6}, {"n", 1e-9}});
  for (const auto& [prefix, cores] : fractions) {
    for (const std::string_view word : {"", "core", "cores", "cpu"}) {
      if (unit.starts_with(prefix) && boost::iequals(unit.substr(prefix.size()), word)) {
        return cores;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

DashboardCell parse_dashboard_cell(std::string_view cell) {
  constexpr auto multiples = std::to_array<std::pair<std::string_view, double>>({{"Mil", 1e6},
                                                                                 {"Bil", 1e9},
                                                                                 {"Ki", 0x1p10},
                                                                                 {"Mi", 0x1p20},
                                                                                 {"Gi", 0x1p30},
                                                                                 {"Ti", 0x1p40},
                                                                                 {"K", 1e3},
                                                                                 {"k", 1e3},
                                                                                 {"M", 1e6},
                                                                                 {"G", 1e9},
                                                                                 {"T", 1e12}});
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  DashboardCell shown{.number = cell.substr(0, end), .unit = after_blanks(cell.substr(end))};
  if (shown.unit == "." || shown.unit == ",") {
    return {.number = cell};
  }
  if (const auto cores = fraction_of_a_core(shown.unit)) {
    return {shown.number, *cores, cores_unit};
  }
  for (const auto& [prefix, multiplier] : multiples) {
    if (shown.unit.starts_with(prefix)) {
      return {shown.number, multiplier, after_blanks(shown.unit.substr(prefix.size()))};
    }
  }
  return shown;
}

}  // namespace edgewise
