#pragma once

#include "cluster/listing.h"
#include "live/scalable.h"
#include "model/site.h"

namespace edgewise {

// The cluster at one moment. It points into the reader that made it, until that reads again.
struct Snapshot {
  struct Node {
    const ClusterNode* object = nullptr;
    Views<ClusterPod> pods;
    std::set<std::string> reasons_to_keep_on;
  };
  struct Deployment {
    const LiveDeployment* object = nullptr;
    const Scalable* hpa = nullptr;
    Views<ClusterPod> pods;  // those that are not ending

    const Scalable& scalable() const { return hpa ? *hpa : object->scalable; }
    bool is_paused() const { return object->scalable.is_paused || scalable().is_paused; }
    int replicas() const;  // once its HPA has taken its bounds in
    bool is_rolling_out() const;
    int ready_outside(const std::string& node) const;
  };

  UnixTime time = 0;
  std::map<std::string, Node> nodes;
  std::map<std::string, Deployment> deployments;  // by NAMESPACE/NAME
  Views<ClusterPod> unscheduled;
};

// One call for each kind of object, however many of them there are.
class ClusterReader {
 public:
  explicit ClusterReader(const ClusterAccess& access) : kubernetes_(access, timeout_s) {}

  // Each throws std::runtime_error, of which a fault in the credentials is an InputError. Only
  // `with_reasons` reads volumes and budgets, and finds the reasons to keep nodes on.
  Snapshot read(bool with_reasons);
  std::unordered_map<std::string, double> pod_cores();  // by NAMESPACE/NAME

  Kubernetes& kubernetes() { return kubernetes_; }

 private:
  static constexpr Seconds timeout_s = 10;

  Snapshot read_lists(bool with_reasons);

  Kubernetes kubernetes_;
  Listing<ClusterNode> nodes_{node_from};
  Listing<ClusterPod> pods_{pod_from};
  Listing<LiveDeployment> deployments_{live_deployment_from};
  Listing<Scalable> hpas_{scalable_hpa_from};
  Listing<ClusterVolume> volumes_{volume_from};
  Listing<ClusterBudget> budgets_{budget_from};
};

inline std::string deployment_of(const Tenant& tenant) {
  return tenant.kubernetes_namespace + '/' + tenant.deployment;
}

}  // namespace edgewise
