#pragma once

#include <string>
#include <vector>

namespace edgewise {

// A table for people, shown alike in the terminal and in reports.
struct TextTable {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> links;  // in a report, where each row's first cell leads; may be empty
};

// In aligned columns: those that hold numbers to the right, the others to the left.
std::string to_text(const TextTable& table);
bool holds_numbers(const TextTable& table, std::size_t column);

// Rounded to a whole number, with commas between the thousands.
std::string grouped_number(double value);

// Users' text, whole, with a space for each line's end or other control code.
std::string on_one_line(std::string text);

}  // namespace edgewise
