// What `run` stores in a cluster: a node's power annotation, and the controller's state.
#include <gmock/gmock.h>

#include "live/act/power_annotation.h"
#include "live/runtime/state_store.h"
#include "model/errors.h"
#include "support/cluster_objects.h"
#include "support/fake_api_server.h"

namespace edgewise {
namespace {

class StoredInACluster : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(writer.lease().wait_to_acquire(), std::nullopt); }

  ClusterNode node() { return node_from(server.get(node_path)); }
  void mark(const PowerMark& mark) {
    ASSERT_EQ(write_power_mark(writer, node(), mark, origin).failure(), std::nullopt);
  }

  static constexpr UnixTime origin = 1'700'000'000;
  const std::string node_path = "/api/v1/nodes/a";
  const std::string state_path = "/api/v1/namespaces/default/configmaps/edgewise-state";
  FakeApiServer server;
  Kubernetes kubernetes{FakeApiServer::access()};
  Writer writer{FakeApiServer::access(), LiveOptions()};
};

TEST_F(StoredInACluster, APowerMarkCordonsItsNodeUntilItIsCleared) {
  server.set(node_path, node_json("a"));
  const PowerMark off{.stage = PowerMark::Stage::off,
                      .since = 60,
                      .failures = 2,
                      .stopped_at = 90,
                      .surges = {{"web/shop", {3, 4}}}};
  mark(off);
  EXPECT_EQ(power_mark_of(node(), origin), off);
  EXPECT_EQ(Json::parse(node().power_mark)["since"], origin + 60);
  EXPECT_TRUE(node().is_cordoned);
  EXPECT_TRUE(node().labels.contains(undisrupted_label));
  mark({});
  EXPECT_EQ(node().power_mark, "");
  EXPECT_FALSE(node().is_cordoned);
  EXPECT_FALSE(node().labels.contains(undisrupted_label));
}

TEST_F(StoredInACluster, TheOperatorsOwnCordonAndLabelStay) {
  server.set(node_path, node_json("a", R"({"spec": {"unschedulable": true},
    "metadata": {"labels": {"node.kubernetes.io/exclude-disruption": "true"}}})"));
  mark({.retry_at = 600});
  mark({});
  EXPECT_TRUE(node().is_cordoned);
  EXPECT_EQ(node().labels[undisrupted_label], "true");
}

TEST_F(StoredInACluster, AWakeTestOutlastsThePowerMark) {
  server.set(node_path, node_json("a"));
  const PowerMark passed{.wake = {WakeTest::Result::passed, 95}};
  mark(passed);
  EXPECT_EQ(node().power_mark, "");
  EXPECT_EQ(power_mark_of(node()), passed);
  mark({});
  EXPECT_EQ(node().wake_test, "");
}

TEST_F(StoredInACluster, TheOperatorsOwnWordForANodeStays) {
  server.set(node_path,
             node_json("a", R"({"metadata": {"annotations": {"edgewise/wake-test": "passed"}}})"));
  EXPECT_EQ(power_mark_of(node()).value_or(PowerMark()).wake.result, WakeTest::Result::passed);
  mark({});
  EXPECT_EQ(node().wake_test, "passed");
}

TEST(PowerAnnotations, TakeAWakeTestThatCannotBeReadAsFailed) {
  for (const char* record : {"{", "yes", R"({"version": 2, "result": "passed"})"}) {
    EXPECT_EQ(power_mark_of({.wake_test = record}).value_or(PowerMark()).wake.result,
              WakeTest::Result::failed);
  }
}

TEST(PowerAnnotations, OfTheFirstReleaseAreReadAndThoseOfALaterOneAreNot) {
  const PowerMark mark = power_mark_of({.power_mark = R"({"version": 1, "stage": "off",
    "since": 1000, "failures": 0, "retry_at": 0, "replicas": {"web/shop": 3}})"},
                                       400)
                             .value();
  EXPECT_TRUE(mark.is_down());
  EXPECT_EQ(mark.stopped_at, 600);
  EXPECT_EQ(mark.retry_at, -never);
  EXPECT_EQ(mark.surges.at("web/shop").replicas, 3);
  EXPECT_FALSE(power_mark_of({.power_mark = R"({"version": 2})"}));
  EXPECT_FALSE(power_mark_of({.power_mark = "{"}));
}

TEST_F(StoredInACluster, TheStateIsReadAsItWasLastSaved) {
  EXPECT_TRUE(load_state(kubernetes, "default").state.is_null());
  for (const char* plan : {"first", "second"}) {
    const Json state = {{"controller", {{"seen_until", 0.1}}}, {"site", plan}};
    ASSERT_TRUE(save_state(writer, "default", plan, state).ok());
    const StoredState stored = load_state(kubernetes, "default");
    EXPECT_EQ(stored.plan, plan);
    EXPECT_EQ(stored.state, state);
  }
}

TEST_F(StoredInACluster, AStateThatIsDamagedOrOfALaterReleaseIsRefused) {
  for (const char* patch :
       {R"({"binaryData": {"state": "AAAA"}})", R"({"data": {"version": "2"}})"}) {
    ASSERT_TRUE(save_state(writer, "default", "plan", {{"site", 1}}).ok());
    server.set(state_path, patched(server.get(state_path).dump().c_str(), patch));
    EXPECT_THROW(load_state(kubernetes, "default"), ValueError) << patch;
  }
}

}  // namespace
}  // namespace edgewise
