#pragma once

#include <optional>
#include <vector>

#include "calibration/startup_cpu.h"
#include "survey/metrics/measured_use.h"

namespace edgewise {

// Of its running pods; nothing if none shows it.
std::optional<StartupRange> startup_range_of(const SurveyedWorkload& workload);

// The CPU that a pod uses until it is ready: the median of some that started.
struct StartupUse {
  double cores = 0;
  std::size_t pods = 0;
};

// Looks at the last few of the steps at which the count of pods rose. Nothing if there are none.
std::optional<StartupUse> fetch_startup_use(Prometheus& prometheus,
                                            const SurveyedWorkload& workload,
                                            const std::vector<UseStep>& steps,
                                            const Lookback& lookback);

}  // namespace edgewise
