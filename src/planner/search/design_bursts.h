#pragma once

#include "model/site.h"

namespace edgewise {

// The past, with each tenant's largest burst of each day raised to one that is rare but has to be
// expected, as a dam is designed for a flood that its records may not hold.
//
// A burst is a minute's rise above the level shortly before, which no scaler can follow in time.
History with_design_bursts(const Site& site, History past);

}  // namespace edgewise
