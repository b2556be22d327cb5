#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/table/table.h"

namespace edgewise {

// A heading in small letters, without spaces or punctuation: "Time stamp" is "timestamp".
std::string heading_key(std::string_view cell);
bool is_among(std::string_view heading, std::initializer_list<std::string_view> keys);

// Where a table's header is, under any titles, and what it names.
struct Header {
  std::size_t first_data_row = 0;
  std::vector<std::string> headings;  // made up if the table has none
  bool is_written = true;

  // The column of the first of `keys` that is there. Throws ValueError if two columns have it.
  std::optional<std::size_t> find(std::initializer_list<std::string_view> keys) const;
};

// The first row that has a heading with this key.
std::optional<Header> header_with(const Table& table, std::string_view key);

// The rows from `first` on, without repeats of the header and a last row of totals. Throws
// InputError on a row that is wider than the header.
std::vector<std::size_t> data_rows(const Table& table, const Header& header, std::size_t first);

// Whether a cell is a date with no time of day, and whether its column has times of day or hours.
bool holds_a_date_alone(std::string_view cell);
bool holds_a_clock(std::string_view heading, std::string_view cell);
// It is named after both its columns, since either heading may give the time zone.
Column time_column_of(const Table& table, const std::vector<std::string>& headings,
                      std::size_t index, std::optional<std::size_t> clock,
                      std::vector<std::size_t> rows);

struct TimedLayout {
  Header header;
  std::size_t time_column = 0;
  std::optional<std::size_t> clock_column;  // where dates and times of day stand apart

  Column times(const Table& table, std::vector<std::size_t> rows) const {
    return time_column_of(table, header.headings, time_column, clock_column, std::move(rows));
  }
};

// Throws InputError if no column holds times.
TimedLayout find_timed_layout(const Table& table);

}  // namespace edgewise
