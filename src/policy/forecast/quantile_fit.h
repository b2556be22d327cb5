#pragma once

#include <span>
#include <vector>

#include "policy/forecast/signal.h"

namespace edgewise {

// The state of a tracker that has seen all of the signal.
Json tracker_state_after(const Signal& signal);

// For each quantile, the weights with which the features forecast that quantile of the signal's
// peak within the horizon. The features are those of a replay whose tracker starts from `memory`.
std::vector<std::vector<double>> fit_quantiles(const Signal& signal, const Json& memory,
                                               const Horizon& horizon,
                                               std::span<const double> quantiles);

// The forecast after each interval of such a replay; NaN in a gap.
std::vector<double> forecasts_of(const Signal& signal, const Json& memory, const Horizon& horizon,
                                 std::span<const double> weights);

}  // namespace edgewise
