#include "model/power.h"

#include <array>
#include <cmath>

namespace edgewise {

Watts watts_at(const Server& server, double busy_cores) {
  const PowerDraw& power = server.power;
  const double load = busy_cores / to_cores(server.all_cpu());
  WattsAtLoad below{0, power.idle};
  WattsAtLoad above{1, power.peak};
  for (const WattsAtLoad& point : power.curve) {
    if (point.load > load) {
      above = point;
      break;
    }
    below = point;
  }
  return below.watts +
         (above.watts - below.watts) * (load - below.load) / (above.load - below.load);
}

PowerDraw with_typical_curve(PowerDraw power) {
  // At 10%, 20%, ... of the load: the share of the way from idle to peak.
  constexpr std::array shares{0.173, 0.234, 0.298, 0.363, 0.426, 0.503, 0.599, 0.723, 0.863};
  power.curve.clear();
  for (const double share : shares) {
    const auto tenths = static_cast<double>(power.curve.size() + 1);
    power.curve.push_back({tenths / 10, std::lerp(power.idle, power.peak, share)});
  }
  return power;
}

}  // namespace edgewise
