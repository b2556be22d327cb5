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

TEST(Power, ACurvesPointsAreJoinedByStraightLines) {
  Server server = server_of_60_to_160_watts();
  server.power.curve = {{0.1, 80}, {0.5, 100}};
  EXPECT_DOUBLE_EQ(watts_at(server, 0.5), 70);
  EXPECT_DOUBLE_EQ(watts_at(server, 1), 80);
  EXPECT_DOUBLE_EQ(watts_at(server, 3), 90);
  EXPECT_DOUBLE_EQ(watts_at(server, 7.5), 130);
}

}  // namespace
}  // namespace edgewise
