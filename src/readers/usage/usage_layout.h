#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/table/table_layout.h"
#include "readers/usage/usage_file.h"

namespace edgewise {

// Where the parts of a usage table are.
struct UsageLayout {
  std::vector<std::size_t> rows;      // of data
  std::vector<std::string> headings;  // of every column; its place from 1 if there is no header
  std::optional<std::size_t> time_column;
  std::optional<std::size_t> clock_column;  // where dates and times of day stand apart
  std::optional<std::size_t> name_column;   // where each row names its workload
  std::vector<std::size_t> value_columns;
  bool is_one_workload = false;  // the file's name is then the workload's
  bool is_bitbrains = false;

  Column column(const Table& table, std::size_t index) const {
    return index == time_column ? time_column_of(table, headings, index, clock_column, rows)
                                : Column{&table, index, headings[index], rows};
  }
};

// What it had to assume goes to `notes`. Throws InputError.
UsageLayout find_usage_layout(const Table& table, const UsageSource& source,
                              std::vector<std::string>& notes);

// Of the two columns of a Google trace, which has no header.
std::size_t google_column(const UsageSource& source, std::vector<std::string>& notes);

}  // namespace edgewise
