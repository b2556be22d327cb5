#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace edgewise {

// Nine digits, or an empty cell if there is no value.
std::string csv_number_cell(std::optional<double> value);

// Users' text as one cell, which no spreadsheet takes for a formula.
std::string csv_text_cell(std::string_view text);

}  // namespace edgewise
