#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/policy.h"

namespace edgewise {

enum class MethodKind : std::uint8_t { scale, overcommit, share, power };

// A method's name for a reader who does not know it: "kpa (pods follow the request rate, ...)". A
// method that has no entry gets its name alone.
std::string name_and_meaning(MethodKind kind, std::string_view name);

// The same for each scaling method that the policy uses, once.
std::vector<std::string> scalers_and_meanings(const Policy& policy);

}  // namespace edgewise
