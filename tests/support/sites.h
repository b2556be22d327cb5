#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/site.h"

namespace edgewise {

// 100 ms requests on one core, pods that start in 20 s.
inline Tenant test_tenant(const std::string& name = "shop") {
  return {.name = name,
          .service = {.cpu_per_request_s = 0.1, .startup_min_s = 20, .startup_max_s = 20},
          .pod = {.cpu_request = 1000, .cpu_limit = 1000, .memory = Bytes{1} << 27},
          .slo = {.latency_s = 1},
          .deployment = name};
}

// Four cores each: 50 W idle, 25 W a busy core, 2 W off, and two minutes to boot. Nothing holds
// back switching off.
inline Site test_site(int servers, std::vector<Tenant> tenants = {test_tenant()}) {
  Site site{.name = "test",
            .min_servers = 1,
            .min_off_s = 0,
            .max_power_cycles_per_day = most_power_cycles,
            .tenants = std::move(tenants)};
  for (int number = 1; number <= servers; ++number) {
    site.servers.push_back({.name = std::string("edge-").append(std::to_string(number)),
                            .group = "edge",
                            .capacity = {.cpu = 4000, .memory = Bytes{1} << 33, .pods = 110},
                            .power = {.idle = 50, .peak = 150, .standby = 2},
                            .boot_s = 120});
  }
  return site;
}

// The same rates, in requests a second, for each tenant.
inline History history_of_rates(const std::vector<std::optional<double>>& rates, Seconds interval_s,
                                std::size_t tenants = 1) {
  const Series series{.interval_s = interval_s, .values = rates};
  return {.length_s = series.end(), .demand = std::vector(tenants, Demand(series, 0, interval_s))};
}

inline Window all_of_history(const History& history) {
  return {.end = history.length_s};
}

}  // namespace edgewise
