#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "model/json.h"

namespace edgewise {

template <typename Value>
Json json_or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace edgewise
