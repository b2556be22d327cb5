#pragma once

#include <vector>

#include "model/json.h"
#include "model/site.h"

namespace edgewise {

// When in the week the site's other workloads have pods, as far as that recurs: a nightly CronJob,
// or workers that are busy each afternoon. It is on the site's clock, as a CronJob's owner thinks.
class RecurringPods {
 public:
  // By workload, the stretches of the week in which it is expected to have pods. That is the count
  // that it reached at that time on at least half of the days, or in each week; either takes two.
  static Json fit(const Site& site, const History& past);

  // Null settings expect nothing. Throws ValueError on settings that `fit` did not write.
  RecurringPods(const Site& site, const Json& settings);

  bool empty() const { return by_workload_.empty(); }
  // The most pods that each workload is expected to have in that time. `local_time` is in seconds
  // since 1970 on the site's clock.
  std::vector<int> most_within(Seconds local_time, Seconds length_s) const;

 private:
  std::vector<std::vector<int>> by_workload_;  // for each slot of the week
};

}  // namespace edgewise
