#pragma once

#include <optional>
#include <string>

#include "packing/usage.h"

namespace edgewise {

// A rollout replaces a pod by one with another suffix to its name, and an export has a series for
// each. This joins the pods that follow one another into one workload; those that run side by side
// stay apart. Gives a sentence on what it joined, if anything.
std::optional<std::string> join_renamed_pods(packing::Usage& usage);

// Removes the workloads for which `is_removed` is true.
void remove_workloads(packing::Usage& usage, const std::vector<bool>& is_removed);

}  // namespace edgewise
