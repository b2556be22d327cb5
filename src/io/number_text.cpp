#include "io/number_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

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

std::string fixed_text(double value, int decimals) {
  const std::string size = fmt::format("{:.{}f}", std::abs(value), decimals);
  return value < 0 && size.find_first_not_of("0.") != std::string::npos ? '-' + size : size;
}

std::string list_text(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() < 2) {
    return names.empty() ? "" : names.front();
  }
  const bool is_cut = names.size() > most;
  const std::span first = std::span(names).first(std::min(names.size(), most) - 1);
  return fmt::format("{} and {}", fmt::join(first, ", "),
                     is_cut ? fmt::format("{} others", names.size() - first.size()) : names.back());
}

bool is_tie(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * std::max(std::abs(a), std::abs(b));
}

std::string margin_text(double value, double reference, std::string_view less) {
  const std::string_view direction = value < reference ? less : "more";
  if (reference == 0) {
    return std::string(direction);
  }
  const double percent = 100 * std::abs(value / reference - 1);
  return fmt::format("{:.{}f}% {}", percent, percent < 9.95 ? 1 : 0, direction);
}

}  // namespace edgewise
