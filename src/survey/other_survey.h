#pragma once

#include <optional>
#include <string>

#include "survey/metrics/lookback.h"
#include "survey/objects/inventory.h"

namespace edgewise {

// A workload that is no tenant, and whose pods come and go.
struct OtherWorkload {
  std::string name;
  const ClusterPod* pod = nullptr;  // a new one
  std::string count_query;  // empty if the file has it, but Prometheus no longer shows it vary
  Seconds history_s = 0;
  double most_pods = 0;
  std::string id;               // as in KnownSite
  std::optional<double> cores;  // that a pod used in the fitted window
};

// Nothing if its count did not vary in the whole history, which is all replayed.
std::optional<OtherWorkload> survey_other(Prometheus& prometheus, const SurveyedWorkload& workload,
                                          const Lookback& whole, const Lookback& fitted);
// Nothing if none of its runs is seen.
std::optional<OtherWorkload> survey_other(Prometheus& prometheus, const SurveyedCronJob& cron_job,
                                          const Lookback& whole, const Lookback& fitted);

// Whether a count of pods held two values, each for longer than a rollout takes. The time before
// the first pod is left out, as a workload that was installed then does not come and go. `counts`
// has a value for each step at which it is known.
bool count_varied(const ValuesByTime& counts);

}  // namespace edgewise
