#include "live/apply/stop_controller.h"

#include <fmt/format.h>

#include <thread>

#include "cluster/kubernetes/changeable.h"
#include "cluster/kubernetes/core_objects.h"

namespace edgewise {
namespace {

// A pod that is ending has been told to stop, and then takes no Lease. On a dead node it never
// goes.
bool has_running_pod(Kubernetes& kubernetes, const std::string& in_namespace,
                     const std::string& deployment) {
  const Json pods = kubernetes.list(fmt::format("/api/v1/namespaces/{}/pods", in_namespace));
  return std::ranges::any_of(pods, [&](const Json& object) {
    const ClusterPod pod = pod_from(object);
    return pod.owner == in_namespace + '/' + deployment && (!pod.is_ending || pod.is_ready);
  });
}

}  // namespace

std::optional<std::string> stop_controller(Kubernetes& kubernetes, Writer& writer,
                                           const std::string& in_namespace,
                                           const std::string& deployment) {
  constexpr auto patience = std::chrono::minutes(3);
  const WriteResult result = writer.send_alone(
      WriteRequest::remove(collection_path(deployment_kind, in_namespace) + '/' + deployment, ""));
  if (!result.ok_or_gone()) {
    return result.message;
  }
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (has_running_pod(kubernetes, in_namespace, deployment)) {
    if (std::chrono::steady_clock::now() > deadline) {
      return "its Deployment is deleted, but its pods still run; run this again once they are gone";
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return std::nullopt;
}

}  // namespace edgewise
