#include "readers/table/number_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <string>

namespace edgewise {
namespace {

// True of "1234", and of "1 234" where a space stands for the thousands separator.
bool is_grouped_rightly(std::string_view whole_part) {
  const std::size_t first = whole_part.find(' ');
  if (first == std::string_view::npos) {
    return true;
  }
  if (first == 0 || first > 3 || whole_part.starts_with('0') ||
      (whole_part.size() - first) % 4 != 0) {
    return false;
  }
  for (std::size_t at = first; at < whole_part.size(); ++at) {
    if ((whole_part[at] == ' ') != ((at - first) % 4 == 0)) {
      return false;
    }
  }
  return true;
}

std::optional<double> number_in_notation(std::string_view cell, char decimal_mark) {
  // A spreadsheet marks a number that it keeps as text with a leading apostrophe.
  cell.remove_prefix(cell.starts_with('\'') ? 1 : 0);
  const bool negative = cell.starts_with('-');
  std::string text(cell.substr(negative || cell.starts_with('+') ? 1 : 0));
  if (text.find_first_not_of("0123456789") != std::string::npos) {
    for (const char* separator : {decimal_mark == '.' ? "," : ".", "'", "’", "\u00a0", "\u202f"}) {
      boost::replace_all(text, separator, " ");
    }
    const std::size_t mark = std::min(text.find(decimal_mark), text.size());
    if (!is_grouped_rightly(std::string_view(text).substr(0, mark)) ||
        text.find(' ', mark) != std::string::npos) {
      return std::nullopt;
    }
    std::ranges::replace(text, decimal_mark, '.');
    std::erase(text, ' ');
  }
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || rest != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return negative ? -value : value;
}

DashboardCell without_unit(std::string_view cell) {
  return {.number = cell};
}

using Numbers = std::vector<std::optional<double>>;
using CellSplitter = DashboardCell (*)(std::string_view);

// Stops short at the first cell that does not fit the notation.
Numbers numbers_in_notation(const Column& column, CellSplitter split, char decimal_mark) {
  Numbers values;
  for (std::size_t at = 0; at < column.size(); ++at) {
    const DashboardCell shown = split(column[at]);
    const auto value = number_in_notation(shown.number, decimal_mark);
    if (!value && !marks_a_gap(column[at])) {
      break;
    }
    values.push_back(value ? std::optional(*value * shown.multiplier) : std::nullopt);
  }
  return values;
}

Numbers numbers_of(const Column& column, CellSplitter split, const Notation& notation) {
  auto with_point = numbers_in_notation(column, split, notation.decimal_mark.value_or('.'));
  // Where commas separate the cells, a spreadsheet's decimal mark is the point.
  if (with_point.size() == column.size() && column.table->delimiter() == ',') {
    return with_point;
  }
  auto with_comma = numbers_in_notation(column, split, notation.decimal_mark.value_or(','));
  const std::size_t furthest = std::max(with_point.size(), with_comma.size());
  if (furthest < column.size()) {
    throw column.error(furthest,
                       "not a number like those above it; write a plain number, or leave the "
                       "cell empty if the value is unknown");
  }
  if (with_point.size() != with_comma.size()) {
    return with_point.size() == furthest ? std::move(with_point) : std::move(with_comma);
  }
  const auto [point, comma] = std::ranges::mismatch(with_point, with_comma);
  if (point != with_point.end()) {
    throw column.error(
        point - with_point.begin(),
        fmt::format(
            "ambiguous: {} or {}? To settle it, {}", point->value_or(0), comma->value_or(0),
            notation.remedy(
                "set `decimal` to point or comma",
                "save the file without thousands separators and with commas between its cells")));
  }
  return with_point;
}

}  // namespace

bool marks_a_gap(std::string_view cell) {
  constexpr auto marks = std::to_array<std::string_view>(
      {"", "-", "–", "—", "nan", "null", "none", "na", "n/a", "#n/a", "undefined"});
  return std::ranges::any_of(marks, [&](std::string_view mark) {
    return cell.size() == mark.size() && boost::iequals(cell, mark);
  });
}

bool starts_as_number(std::string_view cell) {
  const std::size_t digit = cell.find_first_of("0123456789");
  return digit != std::string_view::npos && digit == cell.find_first_not_of("'+-.,");
}

bool looks_numeric(std::string_view cell) {
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         cell.find_first_not_of("0123456789.,eE+-' ") == std::string_view::npos;
}

Numbers read_numbers(const Column& column, const Notation& notation) {
  return numbers_of(column, without_unit, notation);
}

Quantities read_quantities(const Column& column, const Notation& notation) {
  Quantities quantities{.values = numbers_of(column, parse_dashboard_cell, notation)};
  std::optional<std::string_view> unit;
  for (std::size_t at = 0; at < column.size(); ++at) {
    if (quantities.values[at].value_or(0) == 0) {
      continue;
    }
    const std::string_view own = parse_dashboard_cell(column[at]).unit;
    // Beside 250m, a bare 1 is a core.
    const bool are_cores = (own.empty() && unit == cores_unit) || (own == cores_unit && unit == "");
    if (unit && own != unit && !are_cores) {
      throw column.error(at, "its unit is not that of the cells above it; write them all alike");
    }
    unit = are_cores ? cores_unit : own;
  }
  quantities.unit = unit.value_or("");
  return quantities;
}

}  // namespace edgewise
