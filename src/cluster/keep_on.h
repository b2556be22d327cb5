#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cluster/digests.h"

namespace edgewise {

template <typename Object>
using Views = std::vector<const Object*>;

// Why each node may not be switched off, by its name. `init` and `run` share these rules, so that a
// plan never counts on a server that the controller would refuse.
std::map<std::string, std::set<std::string>> reasons_to_keep_on(
    const Views<ClusterNode>& nodes, const Views<ClusterPod>& pods,
    const Views<ClusterVolume>& volumes, const Views<ClusterBudget>& budgets);

}  // namespace edgewise
