#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace edgewise {

using Seconds = double;  // a duration, or a time counted from the start of the history
using Millicores = std::int64_t;
using Bytes = std::int64_t;
using Watts = double;

inline constexpr Seconds minute_s = 60;
inline constexpr Seconds hour_s = 3600;
inline constexpr Seconds day_s = 86400;
inline constexpr Seconds never = std::numeric_limits<double>::infinity();
inline constexpr double joules_per_kwh = 3.6e6;
// Of any resource. Two such amounts can be added or subtracted without overflow.
inline constexpr std::int64_t largest_amount = std::int64_t{1} << 61;

constexpr double to_cores(Millicores cpu) {
  return static_cast<double>(cpu) / 1000;
}

// Each parser takes the whole text or throws a ValueError that says how to write the value.
double parse_number(std::string_view text);
std::int64_t parse_integer(std::string_view text);
Seconds parse_duration(std::string_view text);  // as in Prometheus, with fractions: 1h30m, 0.5s
Millicores parse_cpu(std::string_view text);    // as in Kubernetes: 500m, 2
Bytes parse_memory(std::string_view text);      // as in Kubernetes: 128Mi, 1G
double parse_quantity(std::string_view text);   // as Kubernetes' API writes cores or bytes
Watts parse_power(std::string_view text);       // 60W, 0.3kW
double parse_percent(std::string_view text);    // 0.1% gives 0.001; a bare number is ambiguous
double parse_share(std::string_view text);      // 99%, or the fraction 0.99

// A quantity times `units`, rounded up as Kubernetes does. It stops at `largest_amount`.
std::int64_t parse_amount(std::string_view text, double units = 1);

// Each gives text that its parser reads back.
std::string format_duration(Seconds duration);
std::string format_cpu(Millicores cpu);
std::string format_memory(Bytes memory);
std::string format_percent(double share);

}  // namespace edgewise
