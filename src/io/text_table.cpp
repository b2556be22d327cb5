#include "io/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

std::size_t characters_in(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

bool holds_numbers(const TextTable& table, std::size_t column) {
  return std::ranges::all_of(table.rows, [&](const std::vector<std::string>& row) {
    return row[column].empty() || row[column].find_first_of("0123456789+-") == 0;
  });
}

std::string to_text(const TextTable& table) {
  std::vector<std::vector<std::string>> lines = {table.headings};
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());

  std::vector<std::string> texts(lines.size());
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    std::size_t width = 0;
    for (const auto& line : lines) {
      width = std::max(width, characters_in(line[column]));
    }
    const bool to_the_right = holds_numbers(table, column);
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const std::string& cell = lines[row][column];
      const std::string padding(width - characters_in(cell), ' ');
      texts[row] += to_the_right ? padding + cell : cell + padding;
      texts[row] += "  ";
    }
  }
  for (std::string& text : texts) {
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return fmt::format("{}\n", fmt::join(texts, "\n"));
}

std::string grouped_number(double value) {
  const std::int64_t whole = std::llround(value);
  return fmt::format("{}{}", whole < 0 ? "-" : "", fmt::group_digits(std::abs(whole)));
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  return text;
}

}  // namespace edgewise
