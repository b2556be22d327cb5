// From a plan to its overlay, the steps that write that, and the check of their rollouts.
#include <gmock/gmock.h>

#include "live/apply/plan_overlay.h"
#include "live/apply/rollout_checks.h"
#include "live/apply/step_runner.h"
#include "live/apply/step_text.h"
#include "policy/scale/hpa.h"
#include "support/cluster_objects.h"
#include "support/fake_api_server.h"
#include "support/sites.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The Deployment web/shop and its HPA, which is null if it has none.
struct Shop {
  Json deployment = deployment_json(R"({"metadata": {"annotations": {"team": "web"}}})");
  Json hpa = hpa_json(R"({"metadata": {"annotations": {"team": "web"}}})");

  std::vector<Step> steps(const Overlay& overlay, Pass pass) const {
    const ClusterDeployment parsed = deployment_from(deployment);
    const std::vector hpas = hpa.is_null() ? std::vector<ClusterHpa>() : std::vector{hpa_from(hpa)};
    return steps_to(overlay, {.deployment = &parsed, .hpas = views_of(hpas)}, pass);
  }

  // Carries the steps out, and gives each one's method and kind of object.
  std::vector<std::string> move_to(const Overlay& overlay, Pass pass = Pass::final) {
    std::vector<std::string> writes;
    for (const Step& step : steps(overlay, pass)) {
      Json& object = step.object.is_hpa() ? hpa : deployment;
      const WriteRequest request =
          request_for(step, changeable_from(object, step.object.kind.c_str())).value();
      if (step.action == Step::Action::patch) {
        object.patch_inplace(request.body);
      } else {
        object = step.action == Step::Action::add ? request.body : Json();
      }
      writes.push_back(std::string(request.method) +
                       (step.object.is_hpa() ? " HPA" : " Deployment"));
    }
    return writes;
  }
};

Json target_of_millicores(const char* amount) {
  return {{"type", "Resource"},
          {"resource",
           {{"name", "cpu"}, {"target", {{"type", "AverageValue"}, {"averageValue", amount}}}}}};
}

Overlay lowered_to(const char* request) {
  return {.requests = {{"cpu/app", request}}, .hpa = {{"cpuMetric", target_of_millicores("500m")}}};
}

// The HPA's 50% of a lowered request would mean less CPU a pod, and so more pods.
TEST(Steps, NeverPairAPercentageWithALoweredRequest) {
  Shop shop;
  EXPECT_THAT(shop.move_to(lowered_to("600m")), ElementsAre("PATCH HPA", "PATCH Deployment"));
  EXPECT_THAT(shop.move_to(lowered_to("600m")), IsEmpty());
  EXPECT_THAT(shop.move_to({}, Pass::restore), ElementsAre("PATCH Deployment", "PATCH HPA"));
}

// Eight of the operator's pods might not fit, and the rollout would wait for them all.
TEST(Steps, GiveAnHpaItsMinimumBackBeforeItsPodsGrow) {
  Shop shop;
  Overlay overlay = lowered_to("600m");
  overlay.hpa["minReplicas"] = 8;
  shop.move_to(overlay);
  const Shop applied = shop;
  EXPECT_THAT(shop.move_to({}, Pass::restore),
              ElementsAre("PATCH HPA", "PATCH Deployment", "PATCH HPA"));
  EXPECT_EQ(shop.hpa, Shop().hpa);

  // It may be killed after its first step.
  shop = applied;
  const Step first = shop.steps({}, Pass::restore).front();
  shop.hpa.patch_inplace(request_for(first, first.object).value().body);
  EXPECT_EQ(shop.hpa["spec"]["minReplicas"], Shop().hpa["spec"]["minReplicas"]);
  EXPECT_EQ(shop.hpa["spec"]["metrics"], applied.hpa["spec"]["metrics"]);
  EXPECT_THAT(shop.move_to({}, Pass::restore), ElementsAre("PATCH Deployment", "PATCH HPA"));
  EXPECT_EQ(shop.hpa, Shop().hpa);
  EXPECT_EQ(shop.deployment, Shop().deployment);
}

TEST(Steps, RestoreTheOperatorsObjectsAfterSeveralPlans) {
  Shop shop;
  for (const char* request : {"600m", "700m"}) {
    shop.move_to(lowered_to(request), Pass::tentative);
    shop.move_to(lowered_to(request));
  }
  EXPECT_NE(shop.deployment, Shop().deployment);
  shop.move_to({}, Pass::restore);
  EXPECT_EQ(shop.deployment, Shop().deployment);
  EXPECT_EQ(shop.hpa, Shop().hpa);
}

TEST(Steps, AnUnfinishedApplyStillKnowsThePlanBeforeIt) {
  Shop shop;
  shop.move_to(lowered_to("600m"));
  shop.move_to(lowered_to("700m"), Pass::tentative);
  const ClusterDeployment deployment = deployment_from(shop.deployment);
  EXPECT_EQ(present_overlay({.deployment = &deployment}).requests["cpu/app"], "700m");
  EXPECT_EQ(finished_overlay({.deployment = &deployment}).requests["cpu/app"], "600m");
}

TEST(Steps, StoreTheCountBeforeAnAddedHpaCanChangeIt) {
  Shop shop{.hpa = Json()};
  const Overlay overlay{.hpa = scaling_fields(hpa_json()["spec"]), .added_hpa = "shop"};
  EXPECT_THAT(shop.move_to(overlay), ElementsAre("PATCH Deployment", "POST HPA"));
  shop.deployment["spec"]["replicas"] = 9;
  shop.move_to({}, Pass::restore);
  EXPECT_EQ(shop.deployment, Shop().deployment);
  EXPECT_TRUE(shop.hpa.is_null());
}

TEST(Steps, KeepAnAddedHpaThatItsOwnerHasEdited) {
  Shop shop{.hpa = Json()};
  shop.move_to({.hpa = scaling_fields(hpa_json()["spec"]), .added_hpa = "shop"});
  shop.hpa["spec"]["maxReplicas"] = 30;
  shop.move_to({}, Pass::restore);
  EXPECT_EQ(shop.hpa["spec"]["maxReplicas"], 30);
  EXPECT_THAT(shop.hpa["metadata"]["annotations"], IsEmpty());
}

TEST(Steps, AreShownWithEachValueBeforeAndAfter) {
  EXPECT_EQ(steps_text(Shop().steps(lowered_to("600m"), Pass::final)),
            "HorizontalPodAutoscaler web/shop\n"
            "  CPU target: 50% of the request -> 500m a pod\n"
            "Deployment web/shop, whose pods are restarted\n"
            "  CPU request of app: 1 -> 600m\n");
}

// A cluster with one node of four cores, which runs the shop's two pods.
class PlanOnACluster : public testing::Test {
 protected:
  ClusterCopy read_cluster() {
    server.set_list("/api/v1/nodes", {node_json("node-1")});
    server.set_list("/api/v1/pods", {pod_json(), pod_json()});
    server.set_list(collection_path(deployment_kind, ""), {shop.deployment});
    server.set_list(collection_path(hpa_kind, ""), {shop.hpa});
    return ClusterCopy(kubernetes);
  }

  // Of a plan with that request, and a target of 80% of it.
  PlanOverlays overlays_for(Millicores request) {
    Tenant tenant = test_tenant();
    tenant.kubernetes_namespace = "web";
    tenant.max_replicas = 10;
    StandalonePlan plan{.as_written = test_site(1, {tenant})};
    plan.policy =
        policy_with_scalers(plan.as_written, {{"hpa", hpa_settings(80, 3, std::nullopt)}});
    plan.policy.cpu_requests = {request};
    return overlays_of(plan, read_cluster(), kubernetes);
  }

  bool has_room_for(const char* request) {
    const std::vector<Step> steps = shop.steps({.requests = {{"cpu/app", request}}}, Pass::final);
    return step_without_room(steps, read_cluster()) == nullptr;
  }

  Shop shop;
  FakeApiServer server;
  Kubernetes kubernetes{FakeApiServer::access()};
};

TEST_F(PlanOnACluster, ALoweredRequestComesWithATargetInMillicores) {
  const PlanOverlays overlays = overlays_for(500);
  ASSERT_THAT(overlays.refusals, IsEmpty());
  const Overlay& overlay = overlays.by_deployment.at("web/shop");
  EXPECT_EQ(overlay.requests, Json({{"cpu/app", "500m"}}));
  EXPECT_EQ(overlay.hpa["cpuMetric"], target_of_millicores("400m"));
  EXPECT_EQ(overlay.hpa["minReplicas"], 3);
  EXPECT_FALSE(overlay.hpa.contains("maxReplicas"));
}

TEST_F(PlanOnACluster, IsRefusedIfItCountsOnMoreReplicasThanTheHpaAllows) {
  shop.hpa["spec"]["maxReplicas"] = 5;
  EXPECT_THAT(overlays_for(1000).refusals, ElementsAre(HasSubstr("allows 5 replicas")));
}

TEST_F(PlanOnACluster, IsRefusedIfItWouldChangeTheQosClass) {
  shop.deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {
      {"cpu", "1"}, {"memory", "1Gi"}};
  EXPECT_THAT(overlays_for(500).refusals, ElementsAre(HasSubstr("no longer be Guaranteed")));
}

TEST_F(PlanOnACluster, IsRefusedIfTheRestartWouldTakeTheTenantDown) {
  shop.deployment["spec"]["strategy"]["type"] = "Recreate";
  EXPECT_THAT(overlays_for(500).refusals, ElementsAre(HasSubstr("would take it down")));
}

// 25% of two pods rounds down to none unavailable, so the last new pod starts beside the first new
// one and an old one of one core.
TEST_F(PlanOnACluster, ARolloutNeedsRoomForItsExtraPod) {
  EXPECT_TRUE(has_room_for("1500m"));
  EXPECT_FALSE(has_room_for("1501m"));
  shop.deployment["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] = 1;
  EXPECT_TRUE(has_room_for("2"));
  EXPECT_FALSE(has_room_for("2001m"));
}

}  // namespace
}  // namespace edgewise
