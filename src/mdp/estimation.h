#pragma once

#include "mdp/histogram.h"
#include "model/series.h"

namespace edgewise::mdp {

// The distribution of a history's requests in one slot; gaps are left out. Slots that span whole
// intervals are counted as they were. A shorter slot gets Poisson arrivals at its interval's rate.
// Throws ValueError if the slot does not fit the history, or would hold more than `most` requests.
Histogram histogram_of_demand(const Series& demand, Seconds slot_s, int most);

}  // namespace edgewise::mdp
