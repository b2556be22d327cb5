#pragma once

#include "cluster/snapshot.h"
#include "live/writer.h"

namespace edgewise {

// Replicas by Deployment, as NAMESPACE/NAME.
using ReplicaCounts = std::map<std::string, int>;

// For each Deployment whose pods on the node can be replaced before they go: its replicas now.
ReplicaCounts replicas_to_keep(const Snapshot& snapshot, const Snapshot::Node& node);

// The scheduler has had its chance at a pod that is older than this.
inline constexpr Seconds scheduling_patience_s = 30;

// Whether a pod made since the drain `began` has found no place, or has come to the node itself.
std::optional<std::string> why_drain_cannot_end(const Snapshot& snapshot,
                                                const Snapshot::Node& node, UnixTime began);

struct DrainProgress {
  std::string waits_for;  // empty once the node may be switched off
  ReplicaCounts floors;   // what must be asked for meanwhile, replacements included
};

// One step of emptying a cordoned node. Nothing is evicted until each Deployment has the pods that
// it `needs` ready elsewhere. A workload that gets no extra pod loses one at a time, while all its
// others are ready. The node is done only when a later snapshot shows it empty, and shows
// no pod made since the drain `began` still waiting for a place.
DrainProgress advance_drain(Writer& writer, const Snapshot& snapshot, const Snapshot::Node& node,
                            const ReplicaCounts& needs, UnixTime began);

}  // namespace edgewise
