#pragma once

#include <nlohmann/json_fwd.hpp>

namespace edgewise {

// Keeps keys in the order written. Include <nlohmann/json.hpp> only where values are touched.
using Json = nlohmann::ordered_json;

}  // namespace edgewise
