#pragma once

#include <optional>
#include <string>

#include "model/series.h"

namespace edgewise {

// The clocks on which a column's local times were read: a fixed offset from UTC, or else a zone.
struct HeadingZone {
  std::optional<Seconds> offset_s;
  std::string zone;
};

// `zone` is the user's, and stands unless the heading gives an offset, an IANA name or its city.
// Throws ValueError if the heading names clocks in another way, such as PST, that `zone` does not
// fit at `time`.
HeadingZone zone_in_heading(const std::string& heading, const std::string& zone, UnixTime time);

}  // namespace edgewise
