#pragma once

#include <vector>

#include "model/site.h"

namespace edgewise {

// The convex hull under a server's power curve, from the load of its `overhead` up. No way of
// dividing work among servers, or over a minute, draws less.
struct PowerFloor {
  struct Segment {
    double cores;
    Watts per_core;
  };

  Watts idle = 0;                 // above standby
  std::vector<Segment> segments;  // by rising watts a core

  Watts least_per_core() const { return segments.empty() ? 0 : segments.front().per_core; }
};

PowerFloor power_floor_of(const Server& server);

}  // namespace edgewise
