#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "model/errors.h"
#include "outputs/plan/planned_changes.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;

RC_GTEST_PROP(LoweredRequests, AddUpToThePlanAndNoneIsRaised, ()) {
  ContainerRequests today;
  Millicores whole = 0;
  for (int left = *rc::gen::inRange(1, 6); left > 0; --left) {
    whole += today[std::to_string(left)] = *rc::gen::inRange(1, *rc::gen::element(3, 50, 4000));
  }
  const Millicores saved = *rc::gen::inRange<Millicores>(0, whole - std::ssize(today) + 1);
  const ContainerRequests lowered = lowered_by(saved, today).value();
  Millicores sum = 0;
  for (const auto& [name, request] : lowered) {
    RC_ASSERT(request >= 1 && request <= today.at(name));
    sum += request;
  }
  RC_ASSERT(sum == whole - saved);
}

TEST(CpuMetric, IsInMillicoresWhereAPercentageWouldMeanSomethingElse) {
  Tenant tenant = test_tenant();
  const auto target = [&](Millicores request) {
    return resource_of(cpu_metric(tenant, request, 60))["target"];
  };
  EXPECT_EQ(target(1000)["averageUtilization"], 60);
  EXPECT_EQ(target(200)["averageValue"], "120m");
  // An init container reserves the rest.
  tenant.containers = {{"app", 250}};
  EXPECT_EQ(target(1000)["averageValue"], "600m");
  // The container has a quarter of the request, and half of the use.
  tenant.container = "app";
  tenant.container_share = 2;
  EXPECT_EQ(target(1000)["averageUtilization"], 120);
  EXPECT_EQ(target(200)["averageValue"], "60m");
}

TEST(ChangeRecord, UndoesOnlyWhatIsStillAsItWasWritten) {
  const ChangeRecord record = record_from_text(
      record_text(record_between({{"minReplicas", 2}, {"cpu/app", "1"}, {"maxReplicas", 9}},
                                 {{"minReplicas", 3}, {"cpu/app", "0.25"}})));
  const Fields now = {{"minReplicas", 5}, {"cpu/app", "250m"}, {"maxReplicas", 20}};
  EXPECT_EQ(record.undone(now),
            Fields({{"minReplicas", 5}, {"cpu/app", "1"}, {"maxReplicas", 20}}));
  EXPECT_THAT(record.changed_since(now), ElementsAre("minReplicas"));
}

TEST(ChangeRecord, OfVersion1PutsBackAllThatItHas) {
  const ChangeRecord record = record_from_text(
      R"({"version":1,"stored":1700000000.0,"spec":{"minReplicas":2,"maxReplicas":5,
      "metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]}})");
  const Fields undone =
      record.undone({{"minReplicas", 6}, {"maxReplicas", 6}, {"behavior", Json::object()}});
  EXPECT_EQ(undone["minReplicas"], 2);
  EXPECT_EQ(undone["maxReplicas"], 5);
  EXPECT_EQ(undone["cpuMetric"]["resource"]["target"]["averageUtilization"], 80);
  EXPECT_TRUE(undone["behavior"].is_null());
  EXPECT_EQ(record.stored, 1.7e9);
  EXPECT_THROW(record_from_text(R"({"version":3,"original":{},"written":{}})"), ValueError);
}

}  // namespace
}  // namespace edgewise
