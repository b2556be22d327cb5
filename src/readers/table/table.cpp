#include "readers/table/table.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "model/spelling.h"

namespace edgewise {
namespace {

// Whether `mark` stands between two cells of the line, and not inside quotes.
bool separates_cells(std::string_view line, char mark) {
  bool is_quoted = false;
  return std::ranges::any_of(line, [&](char c) {
    is_quoted = is_quoted != (c == '"');
    return c == mark && !is_quoted;
  });
}

// The comma comes last because it also stands inside numbers and dates.
char find_delimiter(std::string_view text) {
  constexpr int sampled_lines = 200;
  if (text.starts_with("sep=") && text.find_first_of(",;|\t") == 4) {
    return text[4];
  }
  for (const char candidate : {';', '\t', '|'}) {
    std::string_view rest = text;
    int lines = 0;
    int holding = 0;
    while (lines < sampled_lines && !rest.empty()) {
      const std::string_view line = take_line(rest);
      const std::size_t first = line.find_first_not_of(" \t\r\n");
      if (first != std::string_view::npos) {
        const std::size_t last = line.find_last_not_of(" \t\r\n");
        ++lines;
        holding += separates_cells(line.substr(first, last + 1 - first), candidate) ? 1 : 0;
      }
    }
    if (2 * holding > lines) {
      return candidate;
    }
  }
  return ',';
}

std::string_view trimmed(std::string_view text) {
  // Bytes past ASCII count as possible blanks, for the no-break space.
  const auto is_plain = [](unsigned char c) { return c > ' ' && c < 0x80; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) {
    return text;
  }
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00a0"}) {
      text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
      text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
    }
  }
  return text;
}

}  // namespace

struct Table::Parser : csv_parser {
  explicit Parser(char delimiter) : csv_parser{} {
    csv_init(this, 0);
    csv_set_delim(this, delimiter);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(this); }
};

Table::Table(std::filesystem::path path, char delimiter)
    : path_(std::move(path)), delimiter_(delimiter), parser_(std::make_shared<Parser>(delimiter)) {}

Table::Table(std::filesystem::path path, std::string_view head)
    : Table(std::move(path), find_delimiter(head)) {
  parse(head);
}

Table Table::read_whole(TextStream& stream) {
  Table table(stream.path(), find_delimiter(stream.head()));
  stream.for_each_run_of_lines([&](std::string_view lines) {
    table.parse(lines);
    table.require_within_limits(table.rows());
  });
  table.require_closed_quotes();
  return table;
}

void Table::read_in_parts(TextStream& stream, std::size_t part_bytes,
                          const std::function<void(const Table&)>& take) {
  Table part(stream.path(), find_delimiter(stream.head()));
  std::size_t bytes_given = 0;
  stream.for_each_run_of_lines([&](std::string_view lines) {
    part.parse(lines);
    if (part.open_row_bytes_ == 0 && part.bytes_read_ - bytes_given >= part_bytes) {
      take(part);
      bytes_given = part.bytes_read_;
      part.characters_.clear();
      part.cell_starts_.resize(1);
      part.row_starts_.resize(1);
      part.lines_.clear();
    } else if (part.bytes_read_ - bytes_given > table_limit_mib << 20) {
      part.require_closed_quotes();
    }
  });
  part.require_closed_quotes();
  take(part);
}

void Table::require_closed_quotes() const {
  if (open_row_bytes_ > 0) {
    throw InputError(
        fmt::format("{}:{}: a quote opens here and is never closed; close or remove it",
                    path_.string(), open_row_line_));
  }
}

void Table::require_within_limits(std::size_t rows) const {
  if (bytes_read_ > table_limit_mib << 20 || rows > most_table_rows) {
    throw InputError(
        fmt::format("{}: past the limit of {} MiB or of {} rows; export it at a longer interval",
                    path_.string(), table_limit_mib, most_table_rows));
  }
}

void Table::parse(std::string_view text) {
  bytes_read_ += text.size();
  while (!text.empty()) {
    std::string_view line = take_line(text);
    current_line_ += current_line_ < std::numeric_limits<int>::max() ? 1 : 0;
    if (line.size() > longest_line) {
      throw InputError(fmt::format("{}:{}: a line is past the limit of {} MiB; check the file",
                                   path_.string(), current_line_, longest_line >> 20));
    }
    // Where files were joined, a byte-order mark may start any line.
    line.remove_prefix(line.starts_with("\ufeff") ? 3 : 0);
    line.remove_suffix(line.ends_with('\n') ? 1 : 0);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    if (open_row_bytes_ > 0 || !line.starts_with('#')) {
      parse_line(line);
    }
  }
}

void Table::parse_line(std::string_view line) {
  // Most lines have no quotes, and splitting them here is several times quicker than libcsv.
  if (open_row_bytes_ == 0 && line.find('"') == std::string_view::npos) {
    for (std::size_t start = 0; start < line.size();) {
      const std::size_t end = std::min(line.find(delimiter_, start), line.size());
      add_cell(line.substr(start, end - start));
      start = end + 1;
    }
    end_row();
    return;
  }
  const auto on_cell = [](void* data, std::size_t size, void* table) {
    static_cast<Table*>(table)->add_cell({static_cast<const char*>(data), size});
  };
  const auto on_row = [](int /*ending*/, void* table) { static_cast<Table*>(table)->end_row(); };
  open_row_line_ = open_row_bytes_ == 0 ? current_line_ : open_row_line_;
  open_row_bytes_ += line.size() + 1;
  csv_parse(parser_.get(), line.data(), line.size(), on_cell, on_row, this);
  csv_parse(parser_.get(), "\n", 1, on_cell, on_row, this);
  if (open_row_bytes_ > longest_line) {
    require_closed_quotes();
  }
}

void Table::add_cell(std::string_view text) {
  characters_ += trimmed(text);
  cell_starts_.push_back(static_cast<std::uint32_t>(characters_.size()));
}

void Table::end_row() {
  const std::uint32_t first = row_starts_.back();
  while (cell_starts_.size() > first + 1 && cell_starts_.end()[-1] == cell_starts_.end()[-2]) {
    cell_starts_.pop_back();
  }
  const auto end = static_cast<std::uint32_t>(cell_starts_.size() - 1);
  if (end > first) {
    row_starts_.push_back(end);
    lines_.push_back(current_line_);
  }
  open_row_bytes_ = 0;
}

std::string_view Table::first_filled_cell(std::size_t row) const {
  std::size_t column = 0;
  while (cell(row, column).empty()) {
    ++column;
  }
  return cell(row, column);
}

InputError Column::error(std::size_t at, std::string_view remedy) const {
  std::string value((*this)[at]);
  if (clock_index) {
    value.append(" ").append(clock(at));
  }
  InputError located(fmt::format("{}:{}: {}: '{}': {}", table->path().string(), line(at),
                                 excerpt(name), excerpt(value), remedy));
  return located;
}

}  // namespace edgewise
