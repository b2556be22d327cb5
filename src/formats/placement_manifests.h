#pragma once

#include <string>

#include "formats/output_folder.h"
#include "model/site.h"

namespace edgewise {

// `manifests/placement/`: a patch for each Deployment that may not run everywhere, must spread or
// gets a budget. They are for `kubectl patch`, because applying part of a Deployment would remove
// the rest of what was last applied.
OutputFiles placement_patches(const Site& site);

// A PodDisruptionBudget for each tenant that has `min_available` and no budget yet. May be empty.
std::string budget_manifests(const Site& site);

}  // namespace edgewise
