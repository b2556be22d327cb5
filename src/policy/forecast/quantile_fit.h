#pragma once

#include <span>
#include <vector>

#include "policy/forecast/signal.h"

namespace edgewise {

// The memory after all of the signal.
Json memory_after(const Signal& signal);

// For each quantile, the weights of a memory's terms that forecast it for the signal's peak within
// the horizon. The terms are those of a replay that starts from `memory`.
std::vector<std::vector<double>> fit_quantiles(const Signal& signal, const Json& memory,
                                               const Horizon& horizon,
                                               std::span<const double> quantiles);

// The forecast after each interval of such a replay; NaN in a gap.
std::vector<double> forecasts_of(const Signal& signal, const Json& memory, const Horizon& horizon,
                                 std::span<const double> weights);

}  // namespace edgewise
