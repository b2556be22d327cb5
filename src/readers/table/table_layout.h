#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers/table/headings.h"
#include "readers/table/table.h"

namespace edgewise {

// The tools and public traces whose tables are known by their headings.
enum class Tool : std::uint8_t {
  unknown,
  azure_2019,
  azure_2021,
  bitbrains,
  hey,
  jmeter,
  k6,
  locust
};

// Locust writes a row for each URL, and a row of this name for all of them.
inline constexpr std::string_view locust_total = "Aggregated";

// What a table is read as. A few rules hold for only one of these.
enum class TableUse : std::uint8_t { demand, usage, load_test };

// Where the parts of a table are. The rules that find them are in layout_rules.cpp.
struct TableLayout {
  const Table* table = nullptr;
  TableUse use = TableUse::demand;
  Tool tool = Tool::unknown;
  std::optional<std::size_t> header_row;
  std::vector<std::string> headings;  // without a header, each column's place from 1
  std::vector<std::size_t> rows;      // that hold data

  std::optional<std::size_t> time_column;
  bool time_column_is_guessed = false;
  std::optional<std::size_t> clock_column;  // where dates and times of day stand apart
  std::optional<std::size_t> name_column;   // where each row names its series
  std::string zone;  // of the times, where a title or a column of its own gives it
  std::vector<std::size_t> value_columns;
  std::vector<std::size_t> text_columns;

  // The column of the first of `keys` that is there. Throws ValueError if two columns have it.
  std::optional<std::size_t> find(std::initializer_list<std::string_view> keys) const;
  Column column(std::size_t index) const;
  Column times() const { return column(*time_column); }

  // Sets `rows` to those from `first` on, without repeats of the header and a last row of totals.
  // Throws InputError on a row that is wider than the header.
  void take_rows_from(std::size_t first);
  // For the layout of a stream's head. Gives the layout of each part of the stream in turn.
  void for_each_part(TextStream& stream, std::size_t part_bytes,
                     const std::function<void(TableLayout&)>& take) const;
};

// Whether a row of JMeter's is one HTTP request. A transaction, or a page with its redirects, only
// sums up requests that have rows of their own. A script or a Debug Sampler has no URL.
bool is_jmeter_request(const TableLayout& layout, std::size_t row);

// Gives nothing if no rule finds where the data starts. Throws InputError or ValueError.
std::optional<TableLayout> find_layout(const Table& table, TableUse use);

}  // namespace edgewise
