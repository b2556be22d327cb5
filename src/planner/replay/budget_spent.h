#pragma once

#include <vector>

#include "planner/replay/replay.h"
#include "policy/tuning/past.h"

namespace edgewise {

// The length of the "worst days" by which a trial is judged: two days, or as little as one if the
// window is under eight days.
Seconds stretch_for(const Window& window);

// Judges a replay by each tenant's worst stretch, or worst `slo.window` if that is shorter. Misses
// that no policy can avoid are taken off both the misses and the budget, so a margin is a share of
// what a policy can really spend.
SiteTrial judge_trial(const Site& site, const Recording& recording, const Window& window,
                      Seconds stretch_s);

// Calls a replay lost as soon as it is certain that `judge_trial` would find a tenant above its
// limit. The site must outlive it.
Referee spending_referee(const Site& site, const Window& window, std::vector<double> limits);

}  // namespace edgewise
