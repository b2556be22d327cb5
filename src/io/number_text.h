#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace edgewise {

// For people: a percentage with two decimals, or five if it is tiny. "-" if there is no value.
std::string share_text(std::optional<double> share);
std::string amount_text(double amount);                            // four digits, or a whole number
std::string count_text(std::size_t count, std::string_view noun);  // "1 server", "2 servers"

}  // namespace edgewise
