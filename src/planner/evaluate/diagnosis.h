#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/site.h"
#include "policy/policy.h"
#include "world/recording.h"

namespace edgewise {

// Why a tenant missed its SLO: what was going on in the minutes that hold most of its late and lost
// requests. After a semicolon comes a hint at a remedy, which nothing has checked.
std::string cause_of_miss(const Site& site, const Policy& policy, std::size_t tenant,
                          const Recording& recording, const Window& window);
std::string cause_without_hint(const std::string& cause);

// What a remedy gives more of.
enum class Shortage : std::uint8_t {
  servers,
  servers_on,    // min_servers
  pods_allowed,  // replicas.max
  pods_ready,    // replicas.min
};

// What it may have been short of during a fair part of its misses.
std::vector<Shortage> shortages_of(const Site& site, const Policy& policy, std::size_t tenant,
                                   const Recording& recording, const Window& window);

}  // namespace edgewise
