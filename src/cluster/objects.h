#pragma once

#include <string>

#include "model/json.h"

namespace edgewise {

// Kubernetes' own rules, on its objects as JSON.

// A null selector selects nothing, and an empty one everything.
bool selects(const Json& label_selector, const Json& labels);
bool selects_node(const Json& node_selector, const std::string& name, const Json& labels);

// Whether the scheduler may put such a pod on the node: by its selector, its required affinity,
// and the node's taints and cordon.
bool may_run_on(const Json& pod_spec, const Json& node);

}  // namespace edgewise
