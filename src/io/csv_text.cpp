#include "io/csv_text.h"

#include <csv.h>
#include <fmt/format.h>

namespace edgewise {

std::string csv_number_cell(std::optional<double> value) {
  return value ? fmt::format("{:.9g}", *value) : "";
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

}  // namespace edgewise
