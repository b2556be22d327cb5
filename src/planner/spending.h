#pragma once

#include "policy/past.h"
#include "world/recording.h"

namespace edgewise {

// Judges a replay of the fitted window by its worst stretch: two days running, or as little as one
// if the window is under eight days. Misses that no policy can avoid are taken off both the misses
// and the budget, so a margin is a share of what a policy can really spend.
SiteTrial judge_trial(const Site& site, const Recording& recording, const Window& window);

}  // namespace edgewise
