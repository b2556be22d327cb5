#pragma once

#include "model/json.h"
#include "model/units.h"

namespace edgewise {

inline constexpr int controller_state_version = 2;

// A controller's stored state, in the present version. Null stays null. Throws ValueError if it is
// from a later release.
Json upgraded_state(const Json& state);

// The state for a new plan's controller: `fresh`, with what the controller before it had learnt.
// That is each server's boots, each tenant's error budget, load and conflicts, and the forecasts'
// features, unless the new plan's are more recent. `now` is in the new plan's time.
Json carried_over(const Json& earlier, Json fresh, Seconds now);

}  // namespace edgewise
