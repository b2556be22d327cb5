#pragma once

#include <fmt/format.h>

#include <set>
#include <string>

#include "policy/registry.h"

namespace edgewise {

// A method's name for a reader who does not know it: "kpa (pods follow the request rate, ...)". Any
// other name, such as that of a mix of scalers, is returned as it is.
template <typename Method>
std::string name_and_meaning(const std::vector<Method>& methods, std::string_view name) {
  const auto found = std::ranges::find(methods, name, &Method::name);
  return found == methods.end() ? std::string(name) : fmt::format("{} ({})", name, found->meaning);
}

// The same for each scaling method that the policy uses, once.
inline std::vector<std::string> scalers_and_meanings(const Policy& policy) {
  std::set<std::string> scalers;
  for (const Choice& scale : policy.scale) {
    scalers.insert(name_and_meaning(scaling_methods(), scale.method));
  }
  return {scalers.begin(), scalers.end()};
}

}  // namespace edgewise
