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
  if (index != time_column) {
    return {table, index, headings[index], rows};
  }
  // The times are named after all that may give their zone.
  std::string name = headings[index];
  name += clock_column ? " and " + headings[*clock_column] : "";
  name += zone.empty() ? "" : " (" + zone + ')';
  return {table, index, std::move(name), rows, clock_column};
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

bool is_jmeter_request(const TableLayout& layout, std::size_t row) {
  constexpr std::size_t label = 2;  // in JMeter's own order of columns
  const Table& table = *layout.table;
  const std::string_view name = table.cell(row, label);
  const std::string_view next = row + 1 < table.rows() ? table.cell(row + 1, label) : "";
  const bool is_a_parent = next.starts_with(name) && next.substr(name.size()) == "-0";
  bool is_a_request = !is_a_parent;
  for (std::size_t column = 0; column < table.width(row); ++column) {
    const std::string_view cell = table.cell(row, column);
    is_a_request = is_a_request && !cell.starts_with("Number of samples in transaction") &&
                   (cell != "null" || layout.headings[column] != "URL");
  }
  return is_a_request;
}

}  // namespace edgewise
