#pragma once

#include <vector>

#include "survey/draft/server_drafts.h"
#include "survey/other_survey.h"

namespace edgewise {

// Adds an item of `other_pods`, or a warning if its pod fits no server beside the overhead.
void add_other_pods(const OtherWorkload& other, const OtherPlacement& placement,
                    const std::vector<NodeGroup>& groups, SiteDraft& site);

}  // namespace edgewise
