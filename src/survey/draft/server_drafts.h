#pragma once

#include <map>
#include <string>
#include <vector>

#include "survey/draft/site_draft.h"
#include "survey/metrics/measured_power.h"
#include "survey/objects/placement.h"

namespace edgewise {

// Nodes that are alike in all that a plan can tell.
struct NodeGroup {
  std::string name;
  std::vector<std::string> nodes;
  Resources allocatable;
  Resources overhead;  // of the pods that are not replayed
  std::map<std::string, std::string> labels;
  std::set<std::string> reasons_to_keep_on;
  std::vector<Seconds> boots_s;  // of those whose boot the controller has measured
};

// A group has only the labels and the further resources that some tenant's rules or pods name.
std::vector<NodeGroup> group_nodes(const Placement& placement,
                                   const std::vector<NamedWorkload>& tenants);

// The key `servers`, unless a workload that may run on these nodes may run in every group.
void add_open_groups(const std::set<std::string>& nodes, const std::vector<NodeGroup>& groups,
                     DraftItem& draft);

// Groups of one size share their power figures, which `power` may show by node.
std::vector<DraftItem> server_drafts(const std::vector<NodeGroup>& groups,
                                     const PowerByNode& power);

// Where there is no cluster to read.
DraftItem blank_server_draft();

}  // namespace edgewise
