#include "world/traffic/inbox.h"

#include <algorithm>
#include <numeric>

namespace edgewise {

// Arrivals are spread over the step, so a bucket sort leaves the insertion sort almost nothing to
// do. A merge would mispredict a branch for every other request.
std::vector<Delivery>& Inbox::take_sorted(Seconds from, Seconds until) {
  const auto buckets = static_cast<std::uint32_t>(4 * unsorted_.size());
  const double buckets_a_second = buckets / (until - from);
  starts_.assign(buckets + 2, 0);
  for (Delivery& delivery : unsorted_) {
    const auto bucket =
        static_cast<std::uint32_t>((delivery.request.arrival - from) * buckets_a_second);
    delivery.next = std::min(bucket, buckets);
    ++starts_[delivery.next + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  sorted_.resize(unsorted_.size());
  for (const Delivery& delivery : unsorted_) {
    sorted_[starts_[delivery.next]++] = delivery;
  }
  unsorted_.clear();

  for (std::size_t end = 1; end < sorted_.size(); ++end) {
    for (std::size_t at = end;
         at > 0 && sorted_[at].request.arrival < sorted_[at - 1].request.arrival; --at) {
      std::swap(sorted_[at], sorted_[at - 1]);
    }
  }
  return sorted_;
}

}  // namespace edgewise
