#include "packing/placement/tdacp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "packing/placement/greedy.h"
#include "packing/placement/kernels.h"

namespace edgewise::packing {
namespace {

// The paper's combined VMs. A group has the number of its first workload.
class Groups {
 public:
  Groups(const Loads& loads, const Apart& apart)
      : apart_(&apart), sums_(loads), shapes_(loads.zeros(loads.size())), group_of_(loads.size()) {
    std::iota(group_of_.begin(), group_of_.end(), 0);
    for (std::size_t workload = 0; workload < loads.size(); ++workload) {
      members_.push_back({workload});
      update_shape(workload);
    }
  }

  // Whether any pair merged.
  bool merge_round(double threshold) {
    const std::vector<std::size_t> order = by_peak();
    std::vector<bool> merged(order.size());
    bool any = false;
    for (std::size_t a = 0; a < order.size(); ++a) {
      for (std::size_t b = a + 1; b < order.size() && !merged[a]; ++b) {
        if (!merged[b] && may_merge(order[a], order[b], threshold)) {
          merge(std::min(order[a], order[b]), std::max(order[a], order[b]));
          merged[a] = true;
          merged[b] = true;
          any = true;
        }
      }
    }
    return any;
  }

  Placement pack() const {
    const std::vector<std::size_t> groups = remaining_groups();
    const Placement row_of = without_holes(group_of_);
    Apart rows_apart;
    for (std::size_t workload = 0; workload < row_of.size(); ++workload) {
      for (const std::size_t other : apart_->conflicts_of(workload)) {
        rows_apart.separate(std::array{static_cast<std::size_t>(row_of[workload]),
                                       static_cast<std::size_t>(row_of[other])});
      }
    }
    const Placement server_of = place_by_quantile(sums_.only(groups), 1, rows_apart);
    Placement placement;
    for (const int row : row_of) {
      placement.push_back(server_of[row]);
    }
    return placement;
  }

 private:
  std::vector<std::size_t> remaining_groups() const {
    const std::vector<int> groups = servers_in(group_of_);
    return {groups.begin(), groups.end()};
  }

  std::vector<std::size_t> by_peak() const {
    const std::vector<std::size_t> groups = remaining_groups();
    std::vector<float> peaks(groups.size());
    std::ranges::transform(groups, peaks.begin(),
                           [&](std::size_t group) { return row_peak(sums_[group]); });
    std::vector<std::size_t> order = largest_first(peaks);
    for (std::size_t& at : order) {
      at = groups[at];
    }
    return order;
  }

  bool may_merge(std::size_t a, std::size_t b, double threshold) const {
    constexpr double rounding = 1e-6;
    return peak_of_sum(sums_[a], sums_[b], full_load) <= full_load &&
           row_dot(shapes_[a], shapes_[b]) <= threshold + rounding &&
           std::ranges::all_of(members_[b], [&](std::size_t workload) {
             return apart_->allows(workload, static_cast<int>(a), group_of_);
           });
  }

  void merge(std::size_t kept, std::size_t gone) {
    add_row_to(sums_[kept], sums_[gone]);
    for (const std::size_t workload : members_[gone]) {
      group_of_[workload] = static_cast<int>(kept);
      members_[kept].push_back(workload);
    }
    update_shape(kept);
  }

  // A group's shape is its load, shifted to mean 0 in each resource and scaled to length 1. The dot
  // product of two shapes is then their correlation. A constant load has a shape of all zeros.
  void update_shape(std::size_t group) {
    for (std::size_t resource = 0; resource < sums_.resources(); ++resource) {
      const auto sum = sums_.of(group, resource);
      const auto mean = static_cast<float>(std::accumulate(sum.begin(), sum.end(), 0.0) /
                                           static_cast<double>(sum.size()));
      std::ranges::transform(sum, shapes_.of(group, resource).begin(),
                             [&](float load) { return load - mean; });
    }
    constexpr float rounding_noise = 1e-6F;
    const float length = std::sqrt(row_dot(shapes_[group], shapes_[group]));
    const bool varies = row_peak(shapes_[group]) > rounding_noise * row_peak(sums_[group]);
    const float scale = varies && length > 0 ? 1 / length : 0;
    for (float& value : shapes_[group]) {
      value *= scale;
    }
  }

  const Apart* apart_;
  Loads sums_;
  Loads shapes_;
  Placement group_of_;
  std::vector<std::vector<std::size_t>> members_;
};

}  // namespace

Placement place_by_correlation(const Loads& loads, double threshold, const Apart& apart) {
  Groups groups(loads, apart);
  while (groups.merge_round(threshold)) {
  }
  return groups.pack();
}

}  // namespace edgewise::packing
