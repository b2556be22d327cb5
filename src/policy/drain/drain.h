#pragma once

#include <string>

#include "policy/drain/workloads.h"

namespace edgewise {

using Surges = std::map<std::string, PowerMark::Surge>;

// Whether a pod made since the drain began has found no place, or has come to the node itself, or
// someone has scaled a workload meanwhile. Empty if not.
std::string why_drain_cannot_end(const Workloads& workloads, std::size_t node,
                                 const PowerMark& mark);

// What the mark must hold before the node's workloads get extra pods.
Surges surges_for(const Workloads& workloads, std::size_t node, const PowerMark& mark);

// One step of emptying a cordoned node, by its mark as it is stored. A pod is evicted once an extra
// one is ready elsewhere or, if there can be none, one at a time while all its others are ready.
// Gives what the drain waits for, or nothing once the node may be switched off.
std::string advance_drain(const Workloads& workloads, std::size_t node, const PowerMark& mark,
                          bool may_evict, std::vector<MoveOrder>& moves);

// Takes away the extra pods of each workload that has no move yet, and gives the names of those
// whose surge is over.
std::vector<std::string> end_surges(const Workloads& workloads, const Surges& surges,
                                    std::vector<MoveOrder>& moves);

}  // namespace edgewise
