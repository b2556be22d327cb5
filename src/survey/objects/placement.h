#pragma once

#include <set>
#include <string>
#include <vector>

#include "survey/objects/inventory.h"

namespace edgewise {

// The cluster's rules on where pods run, as a site file expresses them.

struct NamedWorkload {
  std::string name;  // as a tenant
  const SurveyedWorkload* workload = nullptr;
};

// Where the pods of a workload go that is no tenant, but whose count is replayed.
struct OtherPlacement {
  const ClusterPod* pod = nullptr;  // a new one
  std::set<std::string> nodes;      // on which they may run
  Drain drain = Drain::forbidden;
};

struct TenantPlacement {
  std::set<std::string> nodes;  // on which its pods may run
  std::vector<TenantsByDomain> anti_affinity;
  std::vector<TopologySpread> topology_spread;
  Drain drain = Drain::surge;
  std::string why_no_surge;
  bool has_place_for_one_more = true;  // just now, whatever CPU it requests
};

struct LoadedNode {
  const ClusterNode* node = nullptr;
  Resources overhead;  // of the pods that are not replayed
  std::set<std::string> reasons_to_keep_on;

  bool stays_on() const { return !reasons_to_keep_on.empty(); }
};

struct Placement {
  std::vector<LoadedNode> nodes;  // those that are Ready, or that edgewise has switched off
  std::vector<TenantPlacement> tenants;
  std::vector<OtherPlacement> others;
};

// Of the new pods of the workloads and the CronJobs, those that no usable node would take, even
// with nothing else on it.
std::set<const ClusterPod*> without_any_node(const Inventory& inventory);

// `others` has the new pod of each workload or CronJob whose count is replayed. Every pod that is
// neither theirs nor a tenant's becomes overhead. One that could move is counted on a server that
// stays on, where drains would send it; if it has no place there, its own server stays on.
Placement place_on_site(const Inventory& inventory, const std::vector<NamedWorkload>& tenants,
                        const Views<ClusterPod>& others, std::vector<std::string>& warnings);

}  // namespace edgewise
