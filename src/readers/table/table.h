#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/errors.h"

namespace edgewise {

inline constexpr std::size_t table_limit_mib = 256;

// The cells of a CSV file, with any common delimiter. Cells are trimmed. Empty rows and `#`
// comments are left out.
class Table {
 public:
  Table(std::filesystem::path path, std::string_view text);
  // The lines of a file that follow those of `earlier`.
  Table(const Table& earlier, std::string_view text);

  const std::filesystem::path& path() const { return path_; }
  char delimiter() const { return delimiter_; }
  std::size_t rows() const { return rows_.size(); }
  std::size_t width(std::size_t row) const;  // up to its last cell that is not empty
  int line(std::size_t row) const { return rows_[row].line; }
  std::string_view cell(std::size_t row, std::size_t column) const;  // empty past the row's end
  std::string_view first_filled_cell(std::size_t row) const;

 private:
  struct Row {
    std::uint32_t first_cell;
    std::uint32_t end_cell;
    int line;
  };

  void parse(std::string_view text);
  void add_cell(std::string_view text);
  void end_row();

  std::filesystem::path path_;
  char delimiter_ = ',';
  int current_line_ = 0;
  std::string characters_;
  std::vector<std::uint32_t> cell_starts_{0};  // into characters_; one more than there are cells
  std::vector<Row> rows_;
};

// One column of a table's data rows.
struct Column {
  const Table* table;
  std::size_t index;
  std::string name;
  std::vector<std::size_t> rows;
  std::optional<std::size_t> clock_index;  // where a column of dates has its times of day

  std::size_t size() const { return rows.size(); }
  std::string_view operator[](std::size_t at) const { return table->cell(rows[at], index); }
  std::string_view clock(std::size_t at) const {
    return clock_index ? table->cell(rows[at], *clock_index) : "";
  }
  int line(std::size_t at) const { return table->line(rows[at]); }
  // Names the file, line, column and value, followed by `remedy`.
  InputError error(std::size_t at, std::string_view remedy) const;
};

}  // namespace edgewise
