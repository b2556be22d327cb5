#include "formats/demand_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>

#include "formats/number_column.h"
#include "formats/table.h"
#include "formats/time_column.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

struct Layout {
  std::size_t first_row = 0;
  std::size_t time_column = 0;
  std::size_t count_column = 1;
};

// A heading in small letters, without spaces or punctuation: "Time stamp" is "timestamp".
std::string heading_key(std::string_view cell) {
  std::string key = boost::to_lower_copy(std::string(cell));
  std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
  return key;
}

// The column of the first of `names` that the row has.
std::optional<std::size_t> find_heading(const Table& table, std::size_t row,
                                        std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    std::optional<std::size_t> found;
    for (std::size_t column = 0; column < table.width(row); ++column) {
      if (heading_key(table.cell(row, column)) != name) {
        continue;
      }
      if (found) {
        throw InputError(fmt::format("{}:{}: ambiguous: two columns are named '{}'; keep one",
                                     table.path().string(), table.line(row), name));
      }
      found = column;
    }
    if (found) {
      return found;
    }
  }
  return std::nullopt;
}

// A column with another name is not taken: it might hold a rate or a running total.
Layout find_layout(const Table& table) {
  constexpr std::size_t most_title_rows = 50;
  if (table.rows() == 0) {
    throw InputError(fmt::format("{}: empty; it needs the header 'timestamp,requests' and rows",
                                 table.path().string()));
  }
  std::size_t likely_header = 0;
  for (std::size_t row = 0; row < std::min(table.rows(), most_title_rows); ++row) {
    const auto time =
        find_heading(table, row, {"timestamp", "timestamputc", "datetime", "time", "date"});
    const auto count = find_heading(table, row, {"requests", "requestcount", "count"});
    if (time && count) {
      return {row + 1, *time, *count};
    }
    likely_header = time || count ? row : likely_header;
  }
  const auto starts_with_digit = [&](std::size_t column) {
    return table.cell(0, column).find_first_of("0123456789") == 0;
  };
  if (table.width(0) == 2 && starts_with_digit(0) && starts_with_digit(1)) {
    return {};
  }
  std::string header(table.cell(likely_header, 0));
  for (std::size_t column = 1; column < table.width(likely_header); ++column) {
    header += fmt::format(",{}", table.cell(likely_header, column));
  }
  throw InputError(fmt::format(
      "{}:{}: header: '{}': name one column 'timestamp' and one 'requests', which holds the "
      "count in each interval (not a rate or a running total)",
      table.path().string(), table.line(likely_header), excerpt(header)));
}

std::vector<std::size_t> data_rows(const Table& table, const Layout& layout) {
  const std::size_t header = layout.first_row > 0 ? layout.first_row - 1 : 0;
  std::vector<std::size_t> rows;
  for (std::size_t row = layout.first_row; row < table.rows(); ++row) {
    // An unquoted 1,234 would otherwise be read as 1.
    if (table.width(row) > table.width(header)) {
      throw InputError(fmt::format(
          "{}:{}: '{}': more cells than the header has; name the column, or write numbers "
          "without '{}'",
          table.path().string(), table.line(row), excerpt(table.cell(row, table.width(row) - 1)),
          table.delimiter()));
    }
    const std::string_view time = table.cell(row, layout.time_column);
    const bool repeats_header =
        layout.first_row > 0 && time == table.cell(header, layout.time_column);
    const std::string label = row + 1 == table.rows() ? heading_key(table.cell(row, 0)) : "";
    const bool is_total = label == "total" || label == "grandtotal" || label == "sum";
    if (!repeats_header && !is_total) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

Series read_demand_file(const std::filesystem::path& path, const std::string& zone) {
  const Table table(path);
  const Layout layout = find_layout(table);
  const std::vector<std::size_t> rows = data_rows(table, layout);
  const TimeGrid grid = read_time_grid({&table, layout.time_column, "timestamp", rows}, zone);
  const Column column{&table, layout.count_column, "requests", rows};
  const auto counts = read_numbers(column);

  Series series{.start = grid.start, .interval_s = grid.interval_s};
  series.values.resize(grid.slots);
  for (std::size_t row = 0; row < counts.size(); ++row) {
    if (counts[row].value_or(0) < 0) {
      throw column.error(row, "a count cannot be negative; leave the cell empty if it is unknown");
    }
    series.values[grid.slot_of_row[row]] = counts[row];
  }
  if (std::ranges::count(counts, std::optional<double>()) == std::ssize(counts)) {
    throw column.error(0, "no row has a count; fill in the requests of each interval");
  }
  return series;
}

}  // namespace edgewise
