#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_file.h"
#include "model/errors.h"

namespace edgewise {

inline constexpr std::size_t table_limit_mib = 256;
inline constexpr std::size_t most_table_rows = 10'000'000;

// The cells of a CSV file, with any common delimiter. Cells are trimmed. Empty rows and `#`
// comments are left out.
class Table {
 public:
  // The rows of `head`, which is the start of a file and may end inside a quoted cell.
  Table(std::filesystem::path path, std::string_view head);

  // These two throw InputError on a quote that is never closed, and past a limit.
  static Table read_whole(TextStream& stream);
  // Gives the rows in parts of at least `part_bytes`, so that memory does not grow with the file.
  static void read_in_parts(TextStream& stream, std::size_t part_bytes,
                            const std::function<void(const Table&)>& take);

  const std::filesystem::path& path() const { return path_; }
  char delimiter() const { return delimiter_; }
  std::size_t rows() const { return lines_.size(); }
  int line(std::size_t row) const { return lines_[row]; }
  // Up to the row's last cell that is not empty.
  std::size_t width(std::size_t row) const { return row_starts_[row + 1] - row_starts_[row]; }
  // Empty past the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const {
    if (column >= width(row)) {
      return {};
    }
    const std::size_t at = row_starts_[row] + column;
    return {characters_.data() + cell_starts_[at], cell_starts_[at + 1] - cell_starts_[at]};
  }
  std::string_view first_filled_cell(std::size_t row) const;

  void require_closed_quotes() const;
  // For all of a table of series, whether it is held whole or not.
  void require_within_limits(std::size_t rows) const;

 private:
  struct Parser;

  Table(std::filesystem::path path, char delimiter);

  void parse(std::string_view text);
  void parse_line(std::string_view line);
  void add_cell(std::string_view text);
  void end_row();

  std::filesystem::path path_;
  char delimiter_;
  std::shared_ptr<Parser> parser_;
  int current_line_ = 0;
  std::size_t bytes_read_ = 0;
  int open_row_line_ = 0;  // where a row starts that is still inside quotes
  std::size_t open_row_bytes_ = 0;

  std::string characters_;
  std::vector<std::uint32_t> cell_starts_{0};  // into characters_; one more than there are cells
  std::vector<std::uint32_t> row_starts_{0};   // into cell_starts_; one more than there are rows
  std::vector<int> lines_;
};

// Makes the error for a column's row from its remedy.
using RowFault = std::function<InputError(std::size_t row, std::string_view remedy)>;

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
  RowFault fault() const { return std::bind_front(&Column::error, this); }
};

}  // namespace edgewise
