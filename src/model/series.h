#pragma once

#include <optional>
#include <vector>

#include "model/units.h"

namespace edgewise {

using UnixTime = double;  // seconds since 1970-01-01T00:00:00Z

// Values at a regular interval. Each belongs to the interval that starts at its time; a gap has
// no value.
struct Series {
  UnixTime start = 0;
  Seconds interval_s = 0;
  std::vector<std::optional<double>> values;

  UnixTime end() const { return start + interval_s * static_cast<double>(values.size()); }
};

}  // namespace edgewise
