// Two tenants on eight cores, with pods of one core.
#include <gmock/gmock.h>

#include "policy/controller.h"
#include "policy/registry.h"
#include "policy/share/allotment.h"
#include "support/sites.h"
#include "support/worlds.h"
#include "world/world.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

class Sharing : public testing::Test {
 protected:
  Sharing() { site.tenants[1].priority = 2; }

  std::vector<Advice> advise(std::string_view method, const std::vector<int>& wishes,
                             const Observation& observation) const {
    std::vector<Advice> advice{{Replicas{wishes[0]}}, {Replicas{wishes[1]}}};
    method_named(sharing_methods(), method).start(site, settings, {})->step(observation, advice, 0);
    return advice;
  }

  std::vector<int> granted(std::string_view method, const std::vector<int>& wishes) const {
    const std::vector<TenantObservation> tenants(2);
    const std::vector<Advice> advice = advise(method, wishes, {tenants, servers});
    return {std::get<Replicas>(advice[0].order).count, std::get<Replicas>(advice[1].order).count};
  }

  Site site = test_site(2, {test_tenant("owner"), test_tenant("borrower")});
  Json settings = allotment_settings(site, {6, 2});
  std::vector<ServerObservation> servers{2};
};

TEST_F(Sharing, ConservativeSharesLieIdleRatherThanBeLent) {
  EXPECT_THAT(granted("conservative", {1, 9}), ElementsAre(1, 2));
  EXPECT_THAT(granted("conservative", {9, 1}), ElementsAre(6, 1));
}

TEST_F(Sharing, LendingGivesWhatTheOwnerLeaves) {
  EXPECT_THAT(granted("lending", {1, 9}), ElementsAre(1, 7));
  EXPECT_THAT(granted("lending", {5, 9}), ElementsAre(5, 3));
  EXPECT_THAT(granted("lending", {9, 9}), ElementsAre(6, 2));
}

TEST_F(Sharing, SharesShrinkWithAFailedServer) {
  servers[0].failed = true;
  EXPECT_THAT(granted("lending", {9, 9}), ElementsAre(3, 1));
}

TEST_F(Sharing, AQuotaKeepsPrivateSharesAndCapsTheRest) {
  settings = allotment_settings(site, {2, 2});
  settings.update({{"threshold", 0.1}, {"cap", 0.625}});
  EXPECT_THAT(granted("quota", {1, 9}), ElementsAre(1, 5));
  // The pool is split about evenly, and then rounded down to whole pods.
  EXPECT_THAT(granted("quota", {9, 9}), testing::Each(testing::AnyOf(3, 4)));
}

TEST_F(Sharing, PriceGivesAFullSiteToThePodsThatAreWorthMost) {
  const auto bid = [&](const char* tenant, double worth) {
    // Three pods are sure to be needed, and six are needed half of the time.
    settings["tenants"][tenant].update(
        {{"worth", worth},
         {"levels", {10}},
         {"pods", {3, 6, 6, 6, 6, 6, 6, 6, 6}},
         {"feedback", {{"requests", 1000}, {"unavoidable", {{"late", 0}, {"lost", 0}}}}}});
  };
  bid("owner", 1.5);
  bid("borrower", 1);
  EXPECT_THAT(granted("price", {1, 6}), ElementsAre(1, 6));
  EXPECT_THAT(granted("price", {6, 6}), ElementsAre(5, 3));
  bid("owner", 10);
  EXPECT_THAT(granted("price", {6, 6}), ElementsAre(6, 2));
}

TEST_F(Sharing, ALoanComesBackWithinAPodsShutdownAndStartUp) {
  const History history = history_of_rates({0}, 600, 2);
  World world(site, history, all_of_history(history), {});
  world.apply(order_replicas(granted("lending", {1, 9})));
  world.observe_at(100);
  world.apply(order_replicas(granted("lending", {6, 9})));
  EXPECT_EQ(world.observe_at(129).tenants[0].ready, 1);
  EXPECT_EQ(world.observe_at(131).tenants[0].ready, 6);
}

TEST_F(Sharing, AnHpaKeepsItsMaximumWhileTheSiteHasRoom) {
  const History history = history_of_rates({1}, 600, 2);
  Policy policy = current_policy(site);
  policy.share = {"conservative", settings};
  Controller controller(site, policy);
  World world(site, history, all_of_history(history), {});
  for (int step = 0; step < 20; ++step) {
    const Decision& decision = controller.step(world.observe_at(15 * step), 15 * step);
    EXPECT_EQ(decision.tenants[1].most, site.tenants[1].max_replicas);
    world.apply(decision);
  }
}

TEST_F(Sharing, AShareBoundsAnHpaOnceTheSiteIsShort) {
  const History history = history_of_rates({1, 40}, 600, 2);
  Policy policy = current_policy(site);
  policy.share = {"conservative", settings};
  Controller controller(site, policy);
  World world(site, history, all_of_history(history), {});
  for (int step = 0; step < 70; ++step) {
    world.apply(controller.step(world.observe_at(15 * step), 15 * step));
  }
  const auto tenants = world.observe_at(1100).tenants;
  EXPECT_THAT((std::array{tenants[0].replicas, tenants[1].replicas}), ElementsAre(6, 2));
}

}  // namespace
}  // namespace edgewise
