#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/json.h"

// What the outputs of `quota`, `overcommit` and `pack` share.
namespace edgewise::packing {

inline constexpr const char* reconstruction_note =
    "TDACP is from Zhao, Wang and Yang (2019). Our copy of the paper has no equations, so its "
    "formulas here are our reconstruction from the prose.";

std::string share_text(std::optional<double> share);               // "-" for none
std::string count_text(std::size_t count, std::string_view noun);  // "1 server", "2 servers"
std::string amount_text(double amount);
std::string exact_text(std::optional<double> value);  // for CSV; empty for none

Json json_or_null(std::optional<double> value);

// Users' text as one CSV cell, which no spreadsheet takes for a formula.
std::string csv_text_cell(std::string_view text);

}  // namespace edgewise::packing
