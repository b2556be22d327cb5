#pragma once

#include <optional>
#include <string>

#include "io/field.h"
#include "model/demand.h"

namespace edgewise {

// A site file's `holdout`. One of: a share of the history, a duration from its end, or a time.
struct Holdout {
  double share = default_held_out_share;
  Seconds length_s = 0;
  std::optional<UnixTime> start;
};

Holdout read_holdout(const Field& field, const std::string& zone);

}  // namespace edgewise
