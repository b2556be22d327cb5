// Effective requests, by the examples of Kubernetes' documents on init containers and sidecars.
#include <gmock/gmock.h>

#include "cluster/kubernetes/pod_requests.h"
#include "cluster/kubernetes/snapshot.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Json container_with(const char* cpu, const char* restart_policy = "") {
  return {{"name", cpu},
          {"resources", {{"requests", {{"cpu", cpu}}}}},
          {"restartPolicy", restart_policy}};
}

TEST(EffectiveRequests, AnInitContainerRunsBesideTheSidecarsBeforeIt) {
  Json spec = {{"containers", {container_with("100m"), container_with("200m")}}};
  spec["initContainers"] = {container_with("900m"), container_with("400m", "Always")};
  EXPECT_EQ(effective_requests(spec).cpu, 900);
  spec["initContainers"] = {container_with("400m", "Always"), container_with("900m")};
  EXPECT_EQ(effective_requests(spec).cpu, 1300);
  spec["initContainers"] = {container_with("400m", "Always"), container_with("100m")};
  EXPECT_EQ(effective_requests(spec).cpu, 700);
  spec["resources"]["requests"]["cpu"] = "2";
  spec["overhead"]["cpu"] = "250m";
  EXPECT_EQ(effective_requests(spec).cpu, 2250);
}

TEST(EffectiveRequests, APodThatIsBeingShrunkStillHoldsWhatItHad) {
  const Json spec = {{"containers", Json::array({container_with("100m")})}};
  const Json status = Json::parse(
      R"({"containerStatuses": [{"name": "100m", "resources": {"requests": {"cpu": "1"}}}]})");
  EXPECT_EQ(effective_requests(spec, status).cpu, 1000);
}

TEST(QosClass, IsGuaranteedOnlyIfEveryContainerIsAtItsLimits) {
  Json spec = Json::parse(
      R"({"containers": [{"resources": {"limits": {"cpu": "1", "memory": "1Gi"}, "requests": {"cpu": "1000m"}}}]})");
  EXPECT_TRUE(is_guaranteed(spec));
  spec["initContainers"] = Json::array({container_with("1")});
  EXPECT_FALSE(is_guaranteed(spec));
}

TEST(ClusterObjects, AnObjectThatCannotBeUnderstoodIsNamedAndStaysWhereItIs) {
  const Json object = Json::parse(R"({"metadata": {"namespace": "web", "name": "odd"},
                                      "spec": {"containers": [{"resources": {"requests": {"cpu": "plenty"}}}]}})");
  const ClusterPod pod = pod_from(object);
  EXPECT_THAT(pod.why_it_cannot_move, HasSubstr("web/odd cannot be understood"));
  const ClusterHpa hpa = hpa_from(Json::parse(R"({"metadata": {"namespace": "web", "name": "shop",
      "annotations": {"edgewise/original": "{"}}, "spec": {"maxReplicas": 3}})"));
  EXPECT_THAT(Snapshot({.pods = {&pod}, .hpas = {&hpa}}, 0).faults(),
              ElementsAre(HasSubstr("Pod web/odd"), HasSubstr("HorizontalPodAutoscaler web/shop")));
}

}  // namespace
}  // namespace edgewise
