#include "readers/table/table.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "io/text_file.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

constexpr std::size_t most_rows = 10'000'000;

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

Table::Table(std::filesystem::path path, std::string_view text)
    : path_(std::move(path)), delimiter_(find_delimiter(text)) {
  parse(text);
}

Table::Table(const Table& earlier, std::string_view text)
    : path_(earlier.path_), delimiter_(earlier.delimiter_), current_line_(earlier.current_line_) {
  parse(text);
}

void Table::parse(std::string_view text) {
  csv_parser storage{};
  csv_init(&storage, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> parser(&storage, csv_free);
  csv_set_delim(parser.get(), delimiter_);
  const auto on_cell = [](void* data, std::size_t size, void* table) {
    static_cast<Table*>(table)->add_cell({static_cast<const char*>(data), size});
  };
  const auto on_row = [](int /*ending*/, void* table) { static_cast<Table*>(table)->end_row(); };

  // Fed line by line, so that each row knows its line.
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    current_line_ += current_line_ < std::numeric_limits<int>::max() ? 1 : 0;
    if (line.size() > longest_line || rows_.size() >= most_rows) {
      throw InputError(
          fmt::format("{}:{}: past the limit of {} rows or of {} MiB a line; use a longer interval",
                      path_.string(), current_line_, most_rows, longest_line >> 20));
    }
    if (!line.starts_with('#')) {
      csv_parse(parser.get(), line.data(), line.size(), on_cell, on_row, this);
    }
  }
  // A quote that is never closed would swallow the rest of the file.
  csv_set_opts(parser.get(), CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(parser.get(), on_cell, on_row, this) != 0) {
    throw InputError(
        fmt::format("{}:{}: a quote opens here and is never closed; close or remove it",
                    path_.string(), rows_.empty() ? 1 : rows_.back().line + 1L));
  }
}

void Table::add_cell(std::string_view text) {
  characters_ += trimmed(text);
  cell_starts_.push_back(static_cast<std::uint32_t>(characters_.size()));
}

void Table::end_row() {
  const std::uint32_t first = rows_.empty() ? 0 : rows_.back().end_cell;
  while (cell_starts_.size() > first + 1 && cell_starts_.end()[-1] == cell_starts_.end()[-2]) {
    cell_starts_.pop_back();
  }
  const auto end = static_cast<std::uint32_t>(cell_starts_.size() - 1);
  if (end > first) {
    rows_.push_back({first, end, current_line_});
  }
}

std::size_t Table::width(std::size_t row) const {
  return rows_[row].end_cell - rows_[row].first_cell;
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) {
    return {};
  }
  const std::size_t at = rows_[row].first_cell + column;
  return std::string_view(characters_)
      .substr(cell_starts_[at], cell_starts_[at + 1] - cell_starts_[at]);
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
