// A cluster's objects from JSON, and the rules that keep a node on.
#include <gmock/gmock.h>

#include "cluster/kubernetes/keep_on.h"
#include "support/cluster_objects.h"

namespace edgewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(ClusterNodes, HaveTheKubeletsDefaultOf110Pods) {
  const ClusterNode node =
      node_from(node_json("a", R"({"status": {"allocatable": {"cpu": "3500m"}}})"));
  EXPECT_EQ(node.allocatable.cpu, 3500);
  EXPECT_EQ(node.allocatable.memory, Bytes{8} << 30);
  EXPECT_EQ(node.allocatable.pods, 110);
}

TEST(ClusterNodes, ACordonIsEdgewisesOnlyInAStageThatCordons) {
  for (const auto& [stage, is_own] : {std::pair{"draining", true},
                                      {"off", true},
                                      {"booting", true},
                                      {"lost", true},
                                      {"of-a-later-release", true},
                                      {"on", false},
                                      {"still-on", false},
                                      {"", false}}) {
    Json object = node_json("a", R"({"spec": {"unschedulable": true}})");
    object["metadata"]["annotations"][power_annotation] = Json{{"stage", stage}}.dump();
    const ClusterNode node = node_from(object);
    EXPECT_EQ(node.is_cordoned_by_edgewise, is_own) << stage;
    EXPECT_EQ(node.reasons_to_keep_on.contains("it is cordoned"), !is_own) << stage;
  }
}

TEST(ClusterPods, BelongToTheDeploymentBehindTheirReplicaSet) {
  EXPECT_EQ(pod_from(pod_json()).owner, "web/shop");
  EXPECT_EQ(pod_from(pod_json(R"({"metadata": {"labels": null}})")).owner,
            "web/ReplicaSet/shop-5d8f");
}

TEST(ClusterPods, TakeFromTheirStartUntilTheyAreReady) {
  const ClusterPod pod = pod_from(pod_json(R"({"status": {"startTime": "2024-01-01T00:00:50Z",
    "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2024-01-01T00:01:15Z"}]}})"));
  EXPECT_EQ(pod.startup_s, 25);
}

TEST(ClusterPods, OnTheHostsNetworkHoldTheirContainersAndSidecarsPorts) {
  const ClusterPod pod = pod_from(pod_json(R"({"spec": {"hostNetwork": true,
    "containers": [{"ports": [{"containerPort": 80}]}],
    "initContainers": [{"ports": [{"containerPort": 81}]},
                       {"restartPolicy": "Always", "ports": [{"containerPort": 53, "protocol": "UDP"}]}]}})"));
  EXPECT_EQ(pod.rules["hostPorts"], Json::parse(R"([{"port": 80, "protocol": "TCP", "address": ""},
                                                    {"port": 53, "protocol": "UDP", "address": ""}])"));
}

// Why node-1 of two stays on, with one pod of the Deployment web/shop on it.
std::set<std::string> reasons_to_keep_on(const std::string& pod_patch,
                                         const Json& deployment_object = deployment_json(),
                                         ClusterObjects objects = {}) {
  const std::vector nodes{node_from(node_json("node-1")), node_from(node_json("node-2"))};
  const ClusterPod pod = pod_from(pod_json(pod_patch));
  const ClusterDeployment deployment = deployment_from(deployment_object);
  objects.nodes = views_of(nodes);
  objects.pods = {&pod};
  objects.deployments = {&deployment};
  const Snapshot snapshot(objects, 0);
  return KeepOnRules(snapshot).reasons_for(snapshot.nodes.at("node-1"));
}

// The first three are on the Cluster Autoscaler's list of pods that prevent a scale-down.
TEST(KeepOn, APodThatCannotMoveKeepsItsNodeOn) {
  EXPECT_THAT(reasons_to_keep_on("{}"), IsEmpty());
  for (
      const auto& [patch, reason] :
      {std::pair{R"({"metadata": {"ownerReferences": null}})", "no controller"},
       {R"({"metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}}})",
        "not safe to evict"},
       {R"({"spec": {"volumes": [{"name": "data", "hostPath": {}}]}})", "the hostPath data"},
       {R"({"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}})",
        "do-not-disrupt"},
       {R"({"spec": {"tolerations": [{"operator": "Exists"}]}})", "tolerates a cordon"},
       {R"({"spec": {"schedulerName": "volcano"}})", "the scheduler volcano"}}) {
    EXPECT_THAT(reasons_to_keep_on(patch), ElementsAre(HasSubstr(reason))) << patch;
  }
}

TEST(KeepOn, DaemonSetsAndJobsKeepNoNodeOn) {
  for (const std::string kind : {"DaemonSet", "Job"}) {
    Json patch = Json::parse(R"({"spec": {"volumes": [{"name": "logs", "hostPath": {}}]}})");
    patch["metadata"]["ownerReferences"][0] = {{"kind", kind}, {"name", "a"}, {"controller", true}};
    EXPECT_THAT(reasons_to_keep_on(patch.dump()), IsEmpty()) << kind;
  }
}

TEST(KeepOn, AnEmptyDirCountsOnlyIfItIsOnDiskAndInTheTemplate) {
  const auto with_template = [](const std::string& pod) {
    return reasons_to_keep_on(pod, deployment_json(R"({"spec": {"template": )" + pod + "}}"));
  };
  const std::string on_disk = R"({"spec": {"volumes": [{"name": "cache", "emptyDir": {}}]}})";
  EXPECT_THAT(with_template(on_disk), ElementsAre(HasSubstr("volume cache")));
  EXPECT_THAT(reasons_to_keep_on(on_disk), IsEmpty());
  EXPECT_THAT(
      with_template(R"({"spec": {"volumes": [{"name": "a", "emptyDir": {"medium": "Memory"}}]}})"),
      IsEmpty());
}

TEST(KeepOn, ALocalVolumeKeepsItsNodeOnThoughNoPodMountsIt) {
  const ClusterVolume volume = volume_from(Json::parse(R"({"metadata": {"name": "disk"},
    "spec": {"local": {}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
      {"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]}]}]}}}})"));
  EXPECT_THAT(reasons_to_keep_on("{}", deployment_json(), {.volumes = {&volume}}),
              ElementsAre("it has the local volume disk"));
}

TEST(KeepOn, ABudgetThatAllowsNoEvictionMattersOnlyWithoutASurge) {
  const ClusterBudget budget = budget_from(Json::parse(R"({
    "metadata": {"namespace": "web", "name": "all"}, "spec": {"selector": {}},
    "status": {"disruptionsAllowed": 0, "currentHealthy": 2, "expectedPods": 2}})"));
  const Json recreated = deployment_json(R"({"spec": {"strategy": {"type": "Recreate"}}})");
  EXPECT_THAT(reasons_to_keep_on("{}", deployment_json(), {.budgets = {&budget}}), IsEmpty());
  EXPECT_THAT(reasons_to_keep_on("{}", recreated), IsEmpty());
  EXPECT_THAT(reasons_to_keep_on("{}", recreated, {.budgets = {&budget}}),
              ElementsAre(HasSubstr("the budget all")));
}

TEST(ClusterWorkloads, AreLeftAloneWhenPausedOrScaledToZero) {
  const auto why_hands_off = [](const char* patch) {
    const ClusterDeployment deployment = deployment_from(deployment_json(patch));
    return ClusterWorkload{.deployment = &deployment}.why_hands_off();
  };
  EXPECT_EQ(why_hands_off("{}"), "");
  EXPECT_EQ(why_hands_off(R"({"metadata": {"annotations": {"edgewise/paused": ""}}})"), "paused");
  EXPECT_THAT(why_hands_off(R"({"spec": {"replicas": 0}})"), HasSubstr("scaled to zero"));
}

}  // namespace
}  // namespace edgewise
