#pragma once

#include "cluster/kubernetes/core_objects.h"
#include "live/act/writer.h"
#include "model/power_mark.h"

namespace edgewise {

// A node's mark, as its two annotations store it. The mark's times are counted from `origin`.

// A node with no annotation is on. Nothing if it cannot be read.
std::optional<PowerMark> power_mark_of(const ClusterNode& node, UnixTime origin = 0);

// Cordons and labels the node as the mark says. It fails if the node has changed since it was read,
// so another's cordon is never taken over.
WriteResult write_power_mark(Writer& writer, const ClusterNode& node, const PowerMark& mark,
                             UnixTime origin = 0);

Subject subject_of_node(const std::string& name);

}  // namespace edgewise
