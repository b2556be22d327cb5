#pragma once

#include "model/site.h"
#include "packing/usage.h"

namespace edgewise {

// Every workload's cores over the history, at the shortest of their intervals.
packing::Usage workload_cores(const Scenario& scenario);

// The first samples of `cores`, which hold nothing from the held-out window or its warm-up.
packing::Stretch fitted_samples(const Scenario& scenario, const packing::Usage& cores);

// The highest value up to the same time, if there is one.
std::optional<double> fitted_peak(const Scenario& scenario, const Series& series);

}  // namespace edgewise
