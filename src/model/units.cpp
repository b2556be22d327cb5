#include "model/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

// A unit is worth `times / over`. Dividing, not multiplying by 0.001, keeps 300ms equal to 0.3s.
struct Unit {
  std::string_view suffix;
  double times = 1;
  double over = 1;
};

constexpr auto duration_units = std::to_array<Unit>({{"y", 365 * day_s},
                                                     {"w", 7 * day_s},
                                                     {"d", day_s},
                                                     {"h", hour_s},
                                                     {"m", minute_s},
                                                     {"s", 1},
                                                     {"ms", 1, 1e3},
                                                     {"us", 1, 1e6},
                                                     {"µs", 1, 1e6}});
constexpr auto millicore_units =
    std::to_array<Unit>({{"", 1e3}, {"k", 1e6}, {"m", 1}, {"u", 1, 1e3}, {"n", 1, 1e6}});
constexpr auto kubernetes_units = std::to_array<Unit>({{"", 1},
                                                       {"n", 1, 1e9},
                                                       {"u", 1, 1e6},
                                                       {"m", 1, 1e3},
                                                       {"k", 1e3},
                                                       {"M", 1e6},
                                                       {"G", 1e9},
                                                       {"T", 1e12},
                                                       {"P", 1e15},
                                                       {"E", 1e18},
                                                       {"Ki", 0x1p10},
                                                       {"Mi", 0x1p20},
                                                       {"Gi", 0x1p30},
                                                       {"Ti", 0x1p40},
                                                       {"Pi", 0x1p50},
                                                       {"Ei", 0x1p60}});
constexpr auto watt_units = std::to_array<Unit>({{"", 1}, {"W", 1}, {"w", 1}, {"kW", 1e3}});
constexpr auto percent_units = std::to_array<Unit>({{"%", 1, 100}});
constexpr auto no_units = std::to_array<Unit>({{"", 1}});

// Above this a sum over a site's servers could overflow.
constexpr double largest_quantity = 0x1p50;

void skip_spaces(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
}

// Takes one number and its unit from the front of `text`.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units) {
  skip_spaces(text);
  if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) {
    return std::nullopt;
  }
  text.remove_prefix(rest - text.data());
  skip_spaces(text);

  const std::string_view suffix = text.substr(0, text.find_first_of("0123456789. "));
  const auto unit = std::ranges::find(units, suffix, &Unit::suffix);
  if (unit == units.end()) {
    return std::nullopt;
  }
  text.remove_prefix(suffix.size());
  skip_spaces(text);
  const double value = number * unit->times / unit->over;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> whole_quantity(std::string_view text, std::span<const Unit> units) {
  const auto value = take_quantity(text, units);
  return text.empty() ? value : std::nullopt;
}

double amount(std::string_view text, std::span<const Unit> units, const char* remedy,
              double most = largest_quantity) {
  const auto value = whole_quantity(text, units);
  if (!value) {
    throw ValueError(remedy);
  }
  if (*value < 0) {
    throw ValueError("it cannot be negative; write 0 or more");
  }
  if (*value > most) {
    throw ValueError("it is too large; check the unit");
  }
  return *value;
}

// Kubernetes rounds up; the slack keeps 0.007 cores at 7m despite binary fractions.
std::int64_t round_up(double value) {
  return static_cast<std::int64_t>(std::min<double>(std::ceil(value - 1e-6), largest_amount));
}

}  // namespace

double parse_number(std::string_view text) {
  if (const auto value = whole_quantity(text, no_units)) {
    return *value;
  }
  throw ValueError("write a plain number, such as 2 or 0.5");
}

std::int64_t parse_integer(std::string_view text) {
  const auto value = whole_quantity(text, no_units);
  if (!value || *value != std::floor(*value) || std::abs(*value) > largest_quantity) {
    throw ValueError("write a whole number, such as 3");
  }
  return static_cast<std::int64_t>(*value);
}

Seconds parse_duration(std::string_view text) {
  if (whole_quantity(text, no_units) == 0) {
    return 0;
  }
  Seconds total = 0;
  do {
    const auto part = take_quantity(text, duration_units);
    if (!part) {
      throw ValueError("write a duration with its unit (ms, s, m, h, d, w), such as 500ms or 3m");
    }
    if (*part < 0) {
      throw ValueError("a duration cannot be negative; write 0s or more");
    }
    total += *part;
  } while (!text.empty());
  return total;
}

Millicores parse_cpu(std::string_view text) {
  return round_up(amount(text, millicore_units, "write cores or millicores, such as 2 or 500m"));
}

Bytes parse_memory(std::string_view text) {
  const double bytes = amount(text, kubernetes_units,
                              "write memory as in Kubernetes, such as 128Mi, 16Gi or 1G", never);
  // Kubernetes reads 128 as bytes and 128m as thousandths of one, which nobody means.
  if (bytes > 0 && bytes < 0x1p16) {
    throw ValueError(fmt::format("that is {:g} bytes; write a unit such as Mi or Gi", bytes));
  }
  return round_up(bytes);
}

double parse_quantity(std::string_view text) {
  if (const auto value = whole_quantity(text, kubernetes_units); value && *value >= 0) {
    return std::min<double>(*value, largest_amount);
  }
  // The API server also takes exponents that no double holds.
  double unused = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), unused);
  if (error == std::errc::result_out_of_range && end == text.data() + text.size() &&
      !text.starts_with('-')) {
    return text.find('-') == std::string_view::npos ? largest_amount : 0;
  }
  throw ValueError(
      fmt::format("'{}' is no quantity; write one such as 2, 500m or 1Gi", excerpt(text)));
}

std::int64_t parse_amount(std::string_view text, double units) {
  // Past a million, the slack in rounding up is less than the error of the product.
  const double value = parse_quantity(text) * units;
  return round_up(value > 1e6 ? std::round(value) : value);
}

Watts parse_power(std::string_view text) {
  return amount(text, watt_units, "write power in watts, such as 60W or 0.3kW");
}

double parse_percent(std::string_view text) {
  if (const auto bare = whole_quantity(text, no_units)) {
    if (*bare == 0) {
      return 0;
    }
    if (*bare > 0 && *bare <= 1) {
      throw ValueError(fmt::format("without a percent sign it is ambiguous; write {:g}% or {:g}%",
                                   *bare, *bare * 100));
    }
  }
  return amount(text, percent_units, "write a percentage with its sign, such as 99% or 0.1%");
}

double parse_share(std::string_view text) {
  const auto bare = whole_quantity(text, no_units);
  return bare && *bare > 0 && *bare < 1 ? *bare : parse_percent(text);
}

std::string format_duration(Seconds duration) {
  for (const Unit& unit : {Unit{"d", day_s}, Unit{"h", hour_s}, Unit{"m", minute_s}}) {
    if (duration > 0 && std::fmod(duration, unit.times) == 0) {
      return fmt::format("{:.12g}{}", duration / unit.times, unit.suffix);
    }
  }
  if (duration > 0 && duration < 1) {
    return fmt::format("{:.12g}ms", duration * 1e3);
  }
  return fmt::format("{:.12g}s", duration);
}

std::string format_cpu(Millicores cpu) {
  return cpu % 1000 == 0 ? fmt::format("{}", cpu / 1000) : fmt::format("{}m", cpu);
}

std::string format_memory(Bytes memory) {
  std::string_view suffix;
  for (const std::string_view larger : {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}) {
    if (memory == 0 || memory % 1024 != 0) {
      break;
    }
    memory /= 1024;
    suffix = larger;
  }
  return fmt::format("{}{}", memory, suffix);
}

std::string format_percent(double share) {
  return fmt::format("{:.12g}%", share * 100);
}

}  // namespace edgewise
