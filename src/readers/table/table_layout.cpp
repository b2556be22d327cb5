#include "readers/table/table_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "io/timestamps.h"
#include "model/spelling.h"
#include "readers/table/number_column.h"

namespace edgewise {
namespace {

constexpr std::size_t most_title_rows = 50;
constexpr std::size_t most_columns = 100'000;

Header header_at(const Table& table, std::size_t row) {
  if (table.width(row) > most_columns) {
    throw InputError(fmt::format("{}:{}: past the limit of {} columns; export fewer",
                                 table.path().string(), table.line(row), most_columns));
  }
  Header header{.first_data_row = row + 1};
  for (std::size_t column = 0; column < table.width(row); ++column) {
    header.headings.emplace_back(table.cell(row, column));
  }
  return header;
}

bool holds_a_date(std::string_view cell) {
  constexpr std::size_t longest_date = 64;
  return cell.size() <= longest_date &&
         cell.find_first_of("0123456789") != std::string_view::npos &&
         (TimeReader(DateOrder::day_first).read(cell) ||
          TimeReader(DateOrder::month_first).read(cell));
}

std::optional<std::size_t> time_heading(const Header& header) {
  if (const auto column = header.find({"timestamp", "datetime", "time", "date", "ts", "ds", "epoch",
                                       "unixtime", "starttime", "endtimestamp", "offset"})) {
    return column;
  }
  const auto found = std::ranges::find_if(header.headings, [](const std::string& heading) {
    const std::string key = heading_key(heading);
    return key.starts_with("timestamp") || key.starts_with("datetime") || key == "timeutc" ||
           key == "times";
  });
  return found == header.headings.end()
             ? std::nullopt
             : std::optional<std::size_t>(found - header.headings.begin());
}

// A title such as "Date,2024-03-25" names a time too, but holds one as well.
std::optional<TimedLayout> layout_by_heading(const Table& table, std::size_t row) {
  TimedLayout layout{.header = header_at(table, row)};
  const Header& header = layout.header;
  const auto time = time_heading(header);
  if (!time || (header.headings.size() == 2 && holds_a_date(header.headings.back())) ||
      (row + 1 < table.rows() && header.headings.size() == 1 && table.width(row + 1) > 1)) {
    return std::nullopt;
  }
  layout.time_column = *time;
  return layout;
}

// The first row that starts with a time is data. The row above is its header, if it is as wide.
std::optional<TimedLayout> layout_by_first_time(const Table& table, std::size_t row) {
  const std::string_view first = table.cell(row, 0);
  const bool is_number =
      starts_as_number(first) && first.find_first_not_of("0123456789.") == std::string_view::npos;
  constexpr std::size_t unix_time_digits = 9;
  const bool is_a_time = is_number && (table.width(row) == 2 ||
                                       std::min(first.find('.'), first.size()) >= unix_time_digits);
  if (!is_a_time && !holds_a_date(first)) {
    return std::nullopt;
  }
  if (row > 0 && table.width(row - 1) >= table.width(row)) {
    return TimedLayout{.header = header_at(table, row - 1)};
  }
  Header header = header_at(table, row);
  header.first_data_row = row;
  header.is_written = false;
  for (std::size_t column = 0; column < header.headings.size(); ++column) {
    header.headings[column] = column == 0 ? "timestamp" : std::to_string(column + 1);
  }
  if (header.headings.size() == 2) {
    header.headings.back() = "requests";
  }
  return TimedLayout{.header = header};
}

// "Day" may also head weekdays, so it is the last resort.
std::optional<TimedLayout> layout_by_day(const Table& table, std::size_t row) {
  const Header header = header_at(table, row);
  const auto day = header.find({"day"});
  if (!day || row + 1 == table.rows() || !holds_a_date(table.cell(row + 1, *day))) {
    return std::nullopt;
  }
  return TimedLayout{.header = header, .time_column = *day};
}

// Dates and times of day may stand apart, in either order.
TimedLayout with_clock_column(const Table& table, TimedLayout layout) {
  const Header& header = layout.header;
  const std::size_t row = header.first_data_row;
  const std::size_t date = header.find({"date", "day"}).value_or(layout.time_column);
  if (row >= table.rows() || !holds_a_date_alone(table.cell(row, date))) {
    return layout;
  }
  for (std::size_t column = 0; column < header.headings.size(); ++column) {
    if (holds_a_clock(header.headings[column], table.cell(row, column)) &&
        (layout.time_column == date || layout.time_column == column)) {
      layout.time_column = date;
      layout.clock_column = column;
      break;
    }
  }
  return layout;
}

}  // namespace

bool holds_a_date_alone(std::string_view cell) {
  constexpr std::size_t compact_date_and_hour = 10;
  const bool is_compact = cell.find_first_not_of("0123456789") == std::string_view::npos;
  return holds_a_date(cell) && cell.find(':') == std::string_view::npos &&
         (!is_compact || cell.size() < compact_date_and_hour);
}

bool holds_a_clock(std::string_view heading, std::string_view cell) {
  const std::string_view name = heading.substr(0, heading.find_first_of("(["));
  if (cell.find(':') != std::string_view::npos) {
    return !holds_a_date(cell) &&
           is_among(name, {"time", "timeutc", "timestamp", "starttime", "timeofday", "hour"});
  }
  return is_among(name, {"hour", "hourofday", "hr"});
}

Column time_column_of(const Table& table, const std::vector<std::string>& headings,
                      std::size_t index, std::optional<std::size_t> clock,
                      std::vector<std::size_t> rows) {
  return {&table, index, headings[index] + (clock ? " and " + headings[*clock] : ""),
          std::move(rows), clock};
}

std::string heading_key(std::string_view cell) {
  std::string key;
  for (const unsigned char c : cell) {
    if (std::isalnum(c) != 0) {
      key += static_cast<char>(std::tolower(c));
    }
  }
  return key;
}

bool is_among(std::string_view heading, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, heading_key(heading)) != keys.end();
}

std::optional<std::size_t> Header::find(std::initializer_list<std::string_view> keys) const {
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

std::optional<Header> header_with(const Table& table, std::string_view key) {
  for (std::size_t row = 0; row < std::min(table.rows(), most_title_rows); ++row) {
    if (Header header = header_at(table, row); header.find({key})) {
      return header;
    }
  }
  return std::nullopt;
}

std::vector<std::size_t> data_rows(const Table& table, const Header& header, std::size_t first) {
  const std::vector<std::string>& headings = header.headings;
  std::vector<std::size_t> rows;
  for (std::size_t row = first; row < table.rows(); ++row) {
    // An unquoted 1,234 would otherwise be read as 1.
    if (table.width(row) > headings.size()) {
      throw InputError(fmt::format(
          "{}:{}: '{}': more cells than the header has; name the column, or write numbers "
          "without '{}'",
          table.path().string(), table.line(row), excerpt(table.cell(row, table.width(row) - 1)),
          table.delimiter()));
    }
    const bool repeats_header = header.is_written &&
                                table.cell(row, 0).ends_with(headings.front()) &&
                                table.cell(row, headings.size() - 1).ends_with(headings.back());
    const std::string label = row + 1 == table.rows() ? heading_key(table.cell(row, 0)) : "";
    const bool is_total = label == "total" || label == "grandtotal" || label == "sum";
    if (!repeats_header && !is_total) {
      rows.push_back(row);
    }
  }
  return rows;
}

TimedLayout find_timed_layout(const Table& table) {
  if (table.rows() == 0) {
    throw InputError(fmt::format("{}: empty; it needs the header 'timestamp,requests' and rows",
                                 table.path().string()));
  }
  for (const auto find : {layout_by_heading, layout_by_first_time, layout_by_day}) {
    for (std::size_t row = 0; row < std::min(table.rows(), most_title_rows); ++row) {
      if (auto layout = find(table, row)) {
        return with_clock_column(table, *layout);
      }
    }
  }
  throw InputError(fmt::format(
      "{}:{}: '{}': no column of times is found, and it is no access log; name one column "
      "'timestamp' and one 'requests'. Workloads' usage is shown by `edgewise demand --usage`",
      table.path().string(), table.line(0),
      excerpt(fmt::format("{}", fmt::join(header_at(table, 0).headings, ",")))));
}

}  // namespace edgewise
