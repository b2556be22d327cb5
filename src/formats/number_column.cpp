#include "formats/number_column.h"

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

bool marks_a_gap(std::string_view cell) {
  constexpr auto marks =
      std::to_array<std::string_view>({"", "-", "nan", "null", "none", "na", "n/a", "#n/a"});
  return std::ranges::any_of(marks, [&](std::string_view mark) {
    return cell.size() == mark.size() && boost::iequals(cell, mark);
  });
}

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

// Stops short at the first cell that does not fit the notation.
std::vector<std::optional<double>> numbers_in_notation(const Column& column, char decimal_mark) {
  std::vector<std::optional<double>> values;
  for (std::size_t at = 0; at < column.size(); ++at) {
    const auto value = number_in_notation(column[at], decimal_mark);
    if (!value && !marks_a_gap(column[at])) {
      break;
    }
    values.push_back(value);
  }
  return values;
}

}  // namespace

std::vector<std::optional<double>> read_numbers(const Column& column) {
  auto with_point = numbers_in_notation(column, '.');
  // Where commas part the cells, a spreadsheet's decimal mark is the point.
  if (with_point.size() == column.size() && column.table->delimiter() == ',') {
    return with_point;
  }
  auto with_comma = numbers_in_notation(column, ',');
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
    throw column.error(point - with_point.begin(),
                       fmt::format("ambiguous: {} or {}? Save the file without thousands "
                                   "separators, or with commas between the cells",
                                   point->value_or(0), comma->value_or(0)));
  }
  return with_point;
}

}  // namespace edgewise
