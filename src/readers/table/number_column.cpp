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

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole_text = error == std::errc{} && rest == text.data() + text.size();
  return is_whole_text && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> number_in_notation(std::string_view cell, char decimal_mark) {
  if (const auto value = decimal_mark == '.' ? plain_number(cell) : std::nullopt) {
    return value;
  }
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
  const auto value = plain_number(text);
  return value && negative ? -*value : value;
}

// Short whole numbers are the commonest cells, and read alike in both notations.
std::optional<double> whole_number(std::string_view cell) {
  constexpr std::size_t most_digits = 15;
  std::uint64_t whole = 0;
  for (const char c : cell) {
    if (c < '0' || c > '9') {
      return std::nullopt;
    }
    whole = 10 * whole + (c - '0');
  }
  return cell.empty() || cell.size() > most_digits ? std::nullopt
                                                   : std::optional(static_cast<double>(whole));
}

}  // namespace

bool marks_a_gap(std::string_view cell) {
  constexpr auto marks =
      std::to_array<std::string_view>({"", "-", "–", "—", "nan", "null", "none", "na", "n/a",
                                       "#n/a", "undefined", "unknown", "unavailable"});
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

void NumberColumn::add(const Column& part) {
  commas_separate_cells_ = part.table->delimiter() == ',';
  for (std::size_t at = 0; at < part.size(); ++at) {
    const auto whole = whole_number(part[at]);
    if (!whole) {
      add_formatted(part, at);
      continue;
    }
    readings_.add(whole, whole);
    if (*whole != 0 && (!unit_ || !unit_->empty())) {
      require_same_unit("", part, at);
    }
  }
}

void NumberColumn::add_formatted(const Column& part, std::size_t at) {
  const std::string_view cell = part[at];
  const bool ends_in_a_digit = !cell.empty() && cell.back() >= '0' && cell.back() <= '9';
  if (!ends_in_a_digit && marks_a_gap(cell)) {
    readings_.add(std::nan(""), std::nan(""));
    return;
  }
  const DashboardCell shown = allows_units_ && !ends_in_a_digit ? parse_dashboard_cell(cell)
                                                                : DashboardCell{.number = cell};
  const auto read = [&](int notation, char mark) {
    const auto number =
        readings_.fits(notation)
            ? number_in_notation(shown.number, notation_->decimal_mark.value_or(mark))
            : std::nullopt;
    return number ? std::optional(*number * shown.multiplier) : std::nullopt;
  };
  const auto with_point = read(0, '.');
  const auto with_comma = read(1, ',');
  if (!readings_.add(with_point, with_comma)) {
    throw part.error(at,
                     "not a number like those above it; write a plain number, or leave the cell "
                     "empty if the value is unknown");
  }
  if (with_point.value_or(with_comma.value_or(0)) != 0) {
    has_multiples_ |= shown.multiplier != 1;
    require_same_unit(shown.unit, part, at);
  }
}

void NumberColumn::require_same_unit(std::string_view unit, const Column& part, std::size_t at) {
  if (unit_ == unit) {
    return;
  }
  // Beside 250m, a bare 1 is a core.
  const bool are_cores =
      (unit.empty() && unit_ == cores_unit) || (unit == cores_unit && unit_ == "");
  if (unit_ && !are_cores) {
    throw part.error(at, "its unit is not that of the cells above it; write them all alike");
  }
  unit_ = are_cores ? cores_unit : unit;
}

Quantities NumberColumn::finish(const RowFault& fault) {
  // Where commas separate the cells, a spreadsheet's decimal mark is the point.
  if (readings_.differ() && !commas_separate_cells_) {
    throw fault(
        readings_.first_difference(),
        fmt::format(
            "ambiguous: {} or {}? To settle it, {}", readings_.own(0).front(),
            readings_.own(1).front(),
            notation_->remedy(
                "set `decimal` to point or comma",
                "save the file without thousands separators and with commas between its cells")));
  }
  return {
      .values = readings_.take(0), .unit = unit_.value_or(""), .have_multiples = has_multiples_};
}

std::vector<double> read_numbers(const Column& column, const Notation& notation) {
  NumberColumn numbers(notation, /*allows_units=*/false);
  numbers.add(column);
  return numbers.finish(column.fault()).values;
}

Quantities read_quantities(const Column& column, const Notation& notation) {
  NumberColumn numbers(notation, /*allows_units=*/true);
  numbers.add(column);
  return numbers.finish(column.fault());
}

}  // namespace edgewise
