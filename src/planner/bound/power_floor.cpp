#include "planner/bound/power_floor.h"

#include <algorithm>

#include "model/power.h"

namespace edgewise {

PowerFloor power_floor_of(const Server& server) {
  struct Point {
    double cores;
    Watts watts;
  };
  const double all_cores = to_cores(server.all_cpu());
  const double overhead_cores = to_cores(server.overhead.cpu);
  std::vector<WattsAtLoad> curve = server.power.curve;
  curve.push_back({1, server.power.peak});

  Point corner{overhead_cores, watts_at(server, overhead_cores)};
  std::vector<Point> ahead;
  for (const auto& [load, watts] : curve) {
    if (load * all_cores > overhead_cores) {
      ahead.push_back({load * all_cores, watts});
      // A measured curve may dip.
      corner.watts = std::min(corner.watts, watts);
    }
  }

  PowerFloor floor{.idle = corner.watts - server.power.standby};
  const auto slope_to = [&](const Point& point) {
    return (point.watts - corner.watts) / (point.cores - corner.cores);
  };
  while (!ahead.empty()) {
    const auto next = std::ranges::min_element(ahead, {}, slope_to);
    floor.segments.push_back({next->cores - corner.cores, slope_to(*next)});
    corner = *next;
    ahead.erase(ahead.begin(), next + 1);
  }
  return floor;
}

}  // namespace edgewise
