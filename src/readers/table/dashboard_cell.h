#pragma once

#include <string_view>

namespace edgewise {

inline constexpr std::string_view cores_unit = "cores";

// A cell as Grafana or kubectl formats it. `1.36 K req/s` is "1.36" times 1000, in "req/s".
struct DashboardCell {
  std::string_view number;
  double multiplier = 1;
  std::string_view unit;
};

DashboardCell parse_dashboard_cell(std::string_view cell);

}  // namespace edgewise
