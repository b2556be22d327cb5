#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "policy/method.h"

namespace edgewise {

// Which servers to prefer: those that idle on the fewest watts a core, which suits a busy site, or
// on the fewest watts, which suits a quiet one.
enum class Thrift : std::uint8_t { per_core, per_server };

inline std::vector<std::string_view> thrift_names() {
  return {"per-core", "per-server"};
}

// Starts a server as soon as `headroom_servers` runs short, and drains one that has been spare for
// `delay_s`. `thrift` says which.
std::unique_ptr<NodeScaler> start_reactive(const Site& site, const Json& settings,
                                           const Json& state);

}  // namespace edgewise
