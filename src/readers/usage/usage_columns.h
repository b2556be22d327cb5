#pragma once

#include <string>
#include <vector>

#include "readers/table/table_layout.h"
#include "readers/usage/usage_file.h"

namespace edgewise {

// Which of a table's columns hold the usage that was asked for.
struct UsageColumns {
  std::vector<std::size_t> indexes;
  bool is_one_workload = false;  // the file's name is then the workload's
};

// Both add what they had to assume to `notes`, and throw ValueError or InputError.
UsageColumns choose_usage_columns(const TableLayout& layout, const UsageSource& source,
                                  std::vector<std::string>& notes);
// A Google trace has no header, and two columns: 0 is CPU, and 1 is memory.
std::size_t google_column(const UsageSource& source, std::vector<std::string>& notes);

}  // namespace edgewise
