#include "model/power.h"

namespace edgewise {
namespace {

// The curve, as its mean slope from idle up to a load. It is a straight line from `idle` to `peak`,
// so the slope is the same at every load.
Watts watts_per_core_at(const Server& server, double /*busy_cores*/) {
  return (server.power.peak - server.power.idle) / to_cores(server.all_cpu());
}

}  // namespace

Watts watts_above_idle(const Server& server, double busy_cores) {
  return watts_per_core_at(server, busy_cores) * busy_cores;
}

double joules_above_idle(const Server& server, Seconds cpu_s, Seconds length_s) {
  return watts_per_core_at(server, cpu_s / length_s) * cpu_s;
}

Watts least_watts_per_core(const Server& server) {
  return watts_per_core_at(server, to_cores(server.all_cpu()));
}

}  // namespace edgewise
