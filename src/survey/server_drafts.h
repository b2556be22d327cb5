#pragma once

#include <map>
#include <string>
#include <vector>

#include "calibration/regression.h"
#include "formats/site_draft.h"
#include "survey/inventory.h"

namespace edgewise {

// Nodes that are alike in all that a plan can tell.
struct NodeGroup {
  std::string name;
  std::vector<std::string> nodes;
  Resources allocatable;
  Resources overhead;  // of all but the tenants' pods
  std::set<std::string> reasons_to_keep_on;
};

// Every pod that is no tenant's becomes overhead. One that could move is counted on a server that
// stays on, where a drain would send it; if none has room, its own server stays on. A node that is
// not ready is left out, with a warning.
std::vector<NodeGroup> group_nodes(const Inventory& inventory,
                                   const std::vector<const ClusterDeployment*>& tenants,
                                   std::vector<std::string>& warnings);

// Groups of one size share their power figures, which `power` may show by node.
std::vector<DraftItem> server_drafts(const std::vector<NodeGroup>& groups,
                                     const std::map<std::string, std::vector<PowerPoint>>& power);

// Where there is no cluster to read.
DraftItem blank_server_draft();

}  // namespace edgewise
