#include "io/number_text.h"

#include <fmt/format.h>

namespace edgewise {

std::string share_text(std::optional<double> share) {
  if (!share) {
    return "-";
  }
  return *share > 1e-7 && *share < 1e-4 ? fmt::format("{:.5f}%", 100 * *share)
                                        : fmt::format("{:.2f}%", 100 * *share);
}

std::string amount_text(double amount) {
  return amount >= 1e4 ? fmt::format("{:.0f}", amount) : fmt::format("{:.4g}", amount);
}

std::string count_text(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace edgewise
