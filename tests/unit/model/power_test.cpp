#include "model/power.h"

#include <gtest/gtest.h>

namespace edgewise {
namespace {

// Ten cores in all, of which DaemonSets have two.
Server server_of_60_to_160_watts() {
  return {.capacity = {.cpu = 8000},
          .power = {.idle = 60, .peak = 160, .standby = 5},
          .boot_s = 120,
          .overhead = {.cpu = 2000}};
}

TEST(Power, RunsFromIdleToPeakOverAllOfTheCores) {
  const Server server = server_of_60_to_160_watts();
  EXPECT_DOUBLE_EQ(watts_at(server, 0), 60);
  EXPECT_DOUBLE_EQ(watts_at(server, 2.5), 85);
  EXPECT_DOUBLE_EQ(watts_at(server, 10), 160);
  EXPECT_DOUBLE_EQ(watts_saved_when_off(server), 55);
  EXPECT_DOUBLE_EQ(boot_joules(server), 160 * 120);
}

// Both must still hold if the curve is ever bent.
TEST(Power, EnergyAndTheLeastSlopeAgreeWithTheCurve) {
  const Server server = server_of_60_to_160_watts();
  for (const double cores : {0.1, 1.0, 4.5, 10.0}) {
    const Watts extra = watts_at(server, cores) - watts_at(server, 0);
    EXPECT_NEAR(joules_above_idle(server, cores * 30, 30), extra * 30, 1e-9);
    EXPECT_LE(least_watts_per_core(server) * cores, extra + 1e-9);
  }
}

}  // namespace
}  // namespace edgewise
