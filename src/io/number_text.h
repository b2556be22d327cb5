#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgewise {

// For people: a percentage with two decimals, or five if it is tiny. "-" if there is no value.
std::string share_text(std::optional<double> share);
std::string amount_text(double amount);  // four digits, or a whole number
// With this many decimals, and with no minus sign if it rounds to zero.
std::string fixed_text(double value, int decimals);
std::string count_text(std::size_t count, std::string_view noun);  // "1 server", "2 servers"

// "a", "a and b", or "a, b and c". Past `most` names, the others are only counted.
std::string list_text(const std::vector<std::string>& names, std::size_t most = 4);

// Whether the two differ by no more than the share `tolerance` of the larger.
bool is_tie(double a, double b, double tolerance);
// How `value` compares with `reference`: "12% less", "0.4% more", or "more" if that is 0.
std::string margin_text(double value, double reference, std::string_view less = "less");

}  // namespace edgewise
