#include "outputs/report/packing_text.h"

#include <csv.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace edgewise::packing {

std::string share_text(std::optional<double> share) {
  if (!share) {
    return "-";
  }
  return *share > 1e-7 && *share < 1e-4 ? fmt::format("{:.5f}%", 100 * *share)
                                        : fmt::format("{:.2f}%", 100 * *share);
}

std::string count_text(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string amount_text(double amount) {
  return amount >= 1e4 ? fmt::format("{:.0f}", amount) : fmt::format("{:.4g}", amount);
}

std::string exact_text(std::optional<double> value) {
  return value ? fmt::format("{:.9g}", *value) : "";
}

Json json_or_null(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

std::string csv_text_cell(std::string_view text) {
  std::string plain = (text.find_first_of("=+-@\t\r") == 0 ? "'" : "") + std::string(text);
  if (plain.find_first_of(",;\"\r\n") == std::string::npos) {
    return plain;
  }
  std::string quoted(2 * plain.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), plain.data(), plain.size()));
  return quoted;
}

}  // namespace edgewise::packing
