#include "readers/table/table_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/spelling.h"

namespace edgewise {
namespace {

bool repeats_header(const TableLayout& layout, std::size_t row) {
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    if (layout.table->cell(row, column) != layout.headings[column]) {
      return false;
    }
  }
  return layout.header_row.has_value();
}

}  // namespace

std::optional<std::size_t> TableLayout::find(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    const auto found = std::ranges::find(headings, key, heading_key);
    if (found == headings.end()) {
      continue;
    }
    if (std::ranges::count(headings, key, heading_key) > 1) {
      throw ValueError(
          fmt::format("ambiguous: two columns are named '{}'; keep one", excerpt(*found)));
    }
    return found - headings.begin();
  }
  return std::nullopt;
}

Column TableLayout::column(std::size_t index) const {
  if (index == time_column && clock_column) {
    // It is named after both headings, since either may give the time zone.
    return {table, index, headings[index] + " and " + headings[*clock_column], rows, clock_column};
  }
  return {table, index, headings[index], rows};
}

void TableLayout::take_rows_from(std::size_t first) {
  rows.clear();
  for (std::size_t row = first; row < table->rows(); ++row) {
    // An unquoted 1,234 would otherwise be read as 1, and shift every value after it.
    if (table->width(row) > headings.size()) {
      throw InputError(fmt::format(
          "{}:{}: '{}': more cells than the header has; name the column, or write numbers "
          "without '{}'",
          table->path().string(), table->line(row),
          excerpt(table->cell(row, table->width(row) - 1)), table->delimiter()));
    }
    const bool is_total = row + 1 == table->rows() &&
                          is_among(table->first_filled_cell(row), {"total", "grandtotal", "sum"});
    if (!is_total && !repeats_header(*this, row)) {
      rows.push_back(row);
    }
  }
}

void TableLayout::for_each_part(TextStream& stream, std::size_t part_bytes,
                                const std::function<void(TableLayout&)>& take) const {
  TableLayout part = *this;
  std::size_t first_row = rows.front();
  Table::read_in_parts(stream, part_bytes, [&](const Table& next) {
    part.table = &next;
    part.take_rows_from(std::exchange(first_row, 0));
    take(part);
  });
}

bool is_jmeter_transaction(const TableLayout& layout, std::size_t row) {
  for (std::size_t column = 0; column < layout.table->width(row); ++column) {
    if (layout.table->cell(row, column).starts_with("Number of samples in transaction")) {
      return true;
    }
  }
  return false;
}

}  // namespace edgewise
