#include "live/apply/rollout_checks.h"

#include <fmt/format.h>

#include "cluster/kubernetes/cluster_fit.h"
#include "cluster/kubernetes/pod_requests.h"

namespace edgewise {
namespace {

Millicores cpu_added_by(const Step& step, const Json& deployment) {
  const Json& spec = part_of(deployment, {"spec", "template", "spec"});
  return effective_requests(with_cpu_requests(spec, cpu_requests_in(step.changes.written))).cpu -
         effective_requests(spec).cpu;
}

struct Replacement {
  const Step* step;
  const ClusterPod* old_pod;
  ClusterPod new_pod;
  bool surges;
};

std::vector<Replacement> replacements_in(const std::vector<Step>& steps,
                                         const ClusterCopy& cluster) {
  std::vector<Replacement> replacements;
  for (const Step& step : steps) {
    if (!step.awaits_rollout || step.changes.is_empty()) {
      continue;
    }
    const std::string name = step.object.full_name();
    const ClusterWorkload& workload = cluster.snapshot.workloads.at(name);
    const Millicores added = cpu_added_by(step, cluster.deployment_objects.at(name));
    const bool surges = workload.most_unavailable(workload.replicas()) == 0;
    for (const ClusterPod* pod : workload.pods) {
      if (cluster.snapshot.nodes.contains(pod->node)) {
        ClusterPod& new_pod = replacements.emplace_back(&step, pod, *pod, surges).new_pod;
        new_pod.node.clear();
        new_pod.requests.cpu += added;
      }
    }
  }
  return replacements;
}

}  // namespace

WriteResult dry_run_pod(Kubernetes& kubernetes, const Json& deployment,
                        const ContainerRequests& requests) {
  Json pod = deployment.at("spec").at("template");
  pod.update(
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"spec", with_cpu_requests(pod["spec"], requests)}});
  pod["metadata"].erase("name");
  pod["metadata"]["generateName"] = name_of(deployment) + '-';
  return dry_run(kubernetes,
                 WriteRequest::create(
                     fmt::format("/api/v1/namespaces/{}/pods", namespace_of(deployment)), pod));
}

const Step* step_without_room(const std::vector<Step>& steps, const ClusterCopy& cluster) {
  const std::vector<Replacement> replacements = replacements_in(steps, cluster);
  const ClusterObjects& objects = cluster.snapshot.objects;
  Views<ClusterPod> pods = objects.pods;
  // A rollout can wait for the room that these are about to free.
  std::erase_if(pods, [](const ClusterPod* pod) { return pod->is_ending; });
  for (const Replacement& replacement : replacements) {
    pods.push_back(&replacement.new_pod);
  }
  const ClusterFit rules(objects.nodes, pods, objects.volumes);
  const Fit& fit = rules.fit();
  ClusterFit::States states = rules.states();
  for (const auto& [step, old_pod, new_pod, surges] : replacements) {
    const auto stop_old_pod = [&] {
      fit.remove(rules.kind_of(*old_pod), states[rules.index_of(old_pod->node)]);
    };
    if (!surges) {
      stop_old_pod();
    }
    if (fit.fill(rules.kind_of(new_pod), states, 1) == 0) {
      return step;
    }
    if (surges) {
      stop_old_pod();
    }
  }
  return nullptr;
}

}  // namespace edgewise
