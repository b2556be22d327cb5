#pragma once

#include <optional>

#include "planner/evaluate/replanner.h"

namespace edgewise {

// Loosens the SLOs that were `missed` until a plan made with them holds, or a few have been made,
// and gives the last. Nothing if a tenant was hardly served at all.
std::optional<PlannedChange> plan_with_looser_slos(const Site& site, Score missed,
                                                   const Replanner& replanner);

}  // namespace edgewise
