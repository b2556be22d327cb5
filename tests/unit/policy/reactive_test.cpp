#include <gmock/gmock.h>

#include "policy/registry.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
constexpr auto start = ServerOrder::Action::start;
constexpr auto drain = ServerOrder::Action::drain;
constexpr int off = -1;
constexpr int booting = -2;

// Half a server of headroom is two of the tenant's pods; a server is drained after 300 s.
class Reactive : public testing::Test {
 protected:
  void restart() {
    scaler = method_named(power_methods(), "reactive")
                 .start(site, {{"headroom_servers", 0.5}, {"delay_s", 300}, {"thrift", efficiency}},
                        scaler ? scaler->state() : Json());
  }

  std::vector<ServerOrder> step(Seconds now, const std::vector<int>& pods, int pending = 0) {
    if (!scaler) {
      restart();
    }
    TenantObservation tenant{.sample = has_sample ? &sample : nullptr, .pending = pending};
    std::vector<ServerObservation> servers;
    for (const int count : pods) {
      ServerObservation& server = servers.emplace_back();
      server.state = count == off ? ServerState::off : ServerState::on;
      if (count == booting) {
        server.state = ServerState::booting;
      }
      server.pods = {std::max(count, 0)};
      for (int pod = 0; pod < count; ++pod) {
        server.reserved += site.tenants[0].pod.reservation();
        ++tenant.ready;
      }
    }
    return scaler->step({{&tenant, 1}, servers}, now).orders;
  }

  Site site = test_site(3);
  TenantSample sample;
  bool has_sample = true;
  std::string efficiency = "per-core";
  std::unique_ptr<NodeScaler> scaler;
};

TEST_F(Reactive, StartsAsManyServersAsPendingPodsAndHeadroomNeed) {
  EXPECT_THAT(step(0, {2, off, off}), IsEmpty());
  EXPECT_THAT(step(15, {3, off, off}), ElementsAre(FieldsAre(1, start)));
  EXPECT_THAT(step(30, {4, off, off}, 3), ElementsAre(FieldsAre(1, start), FieldsAre(2, start)));
}

TEST_F(Reactive, DrainsTheEmptiestServerOnceItHasBeenSpareForTheWholeDelay) {
  EXPECT_THAT(step(0, {3, 1, 2}), IsEmpty());
  EXPECT_THAT(step(200, {3, 2, 2}), IsEmpty());
  EXPECT_THAT(step(499, {3, 1, 2}), IsEmpty());
  EXPECT_THAT(step(500, {3, 1, 2}), ElementsAre(FieldsAre(1, drain)));
}

TEST_F(Reactive, CountsTheDelayFromTheEndOfABoot) {
  EXPECT_THAT(step(0, {3, off, off}), ElementsAre(FieldsAre(1, start)));
  EXPECT_THAT(step(400, {1, booting, off}), IsEmpty());
  EXPECT_THAT(step(699, {1, 0, off}), IsEmpty());
  EXPECT_THAT(step(700, {1, 0, off}), ElementsAre(FieldsAre(1, drain)));
}

TEST_F(Reactive, KeepsHeadroomInMemoryToo) {
  site.tenants[0].pod = {
      .cpu_request = 10, .cpu_limit = 10, .memory = site.servers[0].capacity.memory / 4};
  EXPECT_THAT(step(0, {3, off, off}), ElementsAre(FieldsAre(1, start)));
}

TEST_F(Reactive, CountsCpuThatIsUsedBeyondRequestsAndAssumesTheWorstWithoutASample) {
  site.tenants[0].pod.cpu_request = 100;
  sample.pod_cores = {0.5, 0.5, 0.5};
  EXPECT_THAT(step(0, {3, off, off}), IsEmpty());
  has_sample = false;
  EXPECT_THAT(step(15, {3, off, off}), ElementsAre(FieldsAre(1, start)));
  has_sample = true;
  sample.pod_cores = {0.9, 0.9, 0.9};
  EXPECT_THAT(step(30, {3, off, off}), ElementsAre(FieldsAre(1, start)));
}

TEST_F(Reactive, StartsTheMostEfficientServerThatCanHoldThePod) {
  site = test_site(4);
  site.servers[2].power.idle = 30;
  site.servers[3].power.idle = 2;
  site.servers[3].capacity.cpu = 500;
  EXPECT_THAT(step(0, {4, off, off, off}), ElementsAre(FieldsAre(2, start)));
}

TEST_F(Reactive, CanLeaveALargeServerOffWhenASmallOneWillDo) {
  site = test_site(2);
  site.servers[1] = {.group = "large",
                     .capacity = {32'000, Bytes{1} << 36, 110},
                     .power = {.idle = 200},
                     .boot_s = 120};
  efficiency = "per-server";
  step(0, {1, 1});
  EXPECT_THAT(step(300, {1, 1}), ElementsAre(FieldsAre(1, drain)));
  EXPECT_THAT(step(400, {2, off}), IsEmpty());
}

// A small server idles on 100 W less than the large one, and their boots take 90 kJ.
class ReactiveOnTwoSizes : public Reactive {
 protected:
  ReactiveOnTwoSizes() {
    for (Server& server : site.servers) {
      server.power = {.idle = 50, .peak = 100};
      server.boot_s = 100;
    }
    site.servers[2] = {.group = "large",
                       .capacity = {32'000, Bytes{1} << 36, 110},
                       .power = {.idle = 150, .peak = 400},
                       .boot_s = 200};
    efficiency = "per-server";
  }
};

TEST_F(ReactiveOnTwoSizes, HandsOverToASmallServerOnceThatWouldHavePaidForTheBoots) {
  step(0, {off, off, 2});
  EXPECT_THAT(step(100, {off, off, 2}), IsEmpty());
  EXPECT_THAT(step(999, {off, off, 2}), IsEmpty());
  EXPECT_THAT(step(1000, {off, off, 2}), ElementsAre(FieldsAre(0, start)));
  EXPECT_THAT(step(1100, {0, off, 2}), ElementsAre(FieldsAre(2, drain)));
}

TEST_F(ReactiveOnTwoSizes, WaitsAnewAfterABurstThatOnlyTheLargeServerHolds) {
  step(0, {off, off, 2});
  step(100, {off, off, 2});
  step(500, {off, off, 20});
  step(600, {off, off, 2});
  EXPECT_THAT(step(1499, {off, off, 2}), IsEmpty());
  EXPECT_THAT(step(1500, {off, off, 2}), ElementsAre(FieldsAre(0, start)));
}

TEST_F(ReactiveOnTwoSizes, RemembersTheWaitThroughARestart) {
  step(0, {off, off, 2});
  step(100, {off, off, 2});
  restart();
  EXPECT_THAT(step(1000, {off, off, 2}), ElementsAre(FieldsAre(0, start)));
}

TEST_F(ReactiveOnTwoSizes, KeepsTheLargeServerWhereTheSmallOnesTogetherDrawMore) {
  site.servers[2].power.idle = 90;
  step(0, {off, off, 5});
  step(100, {off, off, 5});
  EXPECT_THAT(step(day_s, {off, off, 5}), IsEmpty());
}

TEST_F(ReactiveOnTwoSizes, MakesUpMinServersWithSmallOnes) {
  site.min_servers = 2;
  step(0, {0, off, 1});
  step(100, {0, off, 1});
  EXPECT_THAT(step(1000, {0, off, 1}), ElementsAre(FieldsAre(1, start)));
  EXPECT_THAT(step(1100, {0, 0, 1}), ElementsAre(FieldsAre(2, drain)));
}

TEST_F(Reactive, NeverDrainsAServerThatIsKeptOn) {
  site.servers[2].keep_on = true;
  step(0, {1, off, 0});
  EXPECT_THAT(step(300, {1, off, 0}), ElementsAre(FieldsAre(0, drain)));
}

TEST_F(Reactive, KeepsSpareServersBeyondTheNeed) {
  site.spare_servers = 1;
  EXPECT_THAT(step(0, {1, off, off}), ElementsAre(FieldsAre(1, start)));
  EXPECT_THAT(step(900, {1, 0, off}), IsEmpty());
}

TEST_F(Reactive, WaitsUntilAServerHasBeenSpareForMinOff) {
  site.min_off_s = 1800;
  step(0, {1, 0, off});
  EXPECT_THAT(step(1799, {1, 0, off}), IsEmpty());
  EXPECT_THAT(step(1800, {1, 0, off}), ElementsAre(FieldsAre(1, drain)));
}

TEST_F(Reactive, StartsServersUpToMinServers) {
  site.min_servers = 2;
  EXPECT_THAT(step(0, {1, off, off}), ElementsAre(FieldsAre(1, start)));
}

TEST_F(Reactive, KeepsMinServers) {
  site.min_servers = 2;
  step(0, {1, 0, off});
  EXPECT_THAT(step(900, {1, 0, off}), IsEmpty());
}

}  // namespace
}  // namespace edgewise
