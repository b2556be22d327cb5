#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "model/hpa_spec.h"

namespace edgewise {

// What a scaling method asks for. The controller turns it into an order that is safe.

struct Hold {};  // keep the HPA that it last asked for
struct Replicas {
  int count = 0;
};
struct LeaveAlone {};  // to whatever scales it today
using Order = std::variant<Hold, Replicas, HpaSpec, LeaveAlone>;

struct Advice {
  Order order;
  std::string_view reason;
  std::optional<int> ceiling;  // the most pods that its share of the site allows
  bool is_site_short = false;  // so the ceiling also binds its HPA
};

}  // namespace edgewise
