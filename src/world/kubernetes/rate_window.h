#pragma once

#include <vector>

#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

// What `rate(...[window])` makes of the counts of each metrics interval: their mean over the
// window. Its sums are only ever added to, so a tenant that falls idle reads exactly zero.
class RateWindow {
 public:
  explicit RateWindow(const MetricsTiming& timing)
      : newer_(timing.intervals_a_window()), older_sums_(newer_.size() + 1) {}

  // Takes the next interval, and writes the mean for one interval into the sample.
  void add(const RequestCounts& counts, TenantSample& sample) {
    if (filled_ == newer_.size()) {
      for (; filled_ > 0; --filled_) {
        older_sums_[filled_ - 1] = older_sums_[filled_];
        older_sums_[filled_ - 1] += newer_[filled_ - 1];
      }
      newer_sum_ = {};
    }
    newer_[filled_++] = counts;
    newer_sum_ += counts;
    seen_ = std::max(seen_, filled_);

    RequestCounts sum = older_sums_[filled_];
    sum += newer_sum_;
    const double per_interval = 1 / static_cast<double>(seen_);
    sample.arrivals = sum.offered * per_interval;
    sample.lost = sum.lost * per_interval;
    sample.late = sum.late * per_interval;
    sample.mean_latency_s = sum.mean_latency_s();
  }

 private:
  // Intervals come in rounds of one window. The window is this round so far, and the end of the
  // last.
  std::vector<RequestCounts> newer_;
  std::vector<RequestCounts> older_sums_;  // from each interval of the last round to its end
  RequestCounts newer_sum_;
  std::size_t filled_ = 0;
  std::size_t seen_ = 0;  // up to a window
};

}  // namespace edgewise
