#include "packing/vector/vector_packing.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace edgewise::packing {
namespace {

using Amounts = std::vector<std::int64_t>;

bool fit_together(std::span<const std::int64_t> a, std::span<const std::int64_t> b,
                  const Amounts& room) {
  for (std::size_t dimension = 0; dimension < room.size(); ++dimension) {
    if (a[dimension] + b[dimension] > room[dimension]) {
      return false;
    }
  }
  return true;
}

Amounts totals_of(const VectorInstance& instance) {
  Amounts totals(instance.dimensions());
  for (std::size_t item = 0; item < instance.items(); ++item) {
    std::ranges::transform(totals, instance.size_of(item), totals.begin(), std::plus());
  }
  return totals;
}

// Builds a set of items of which no two fit in one bin, taking those with the most conflicts first.
int count_conflicting_items(const VectorInstance& instance) {
  // Items of negative size could make room for a pair.
  Amounts room = instance.capacities;
  for (std::size_t at = 0; at < instance.sizes.size(); ++at) {
    room[at % room.size()] -= std::min<std::int64_t>(instance.sizes[at], 0);
  }
  constexpr std::size_t most_compared = 2000;
  std::vector<std::size_t> largest = largest_first(surrogate_sizes(instance));
  largest.resize(std::min(largest.size(), most_compared));
  const auto conflict = [&](std::size_t a, std::size_t b) {
    return !fit_together(instance.size_of(largest[a]), instance.size_of(largest[b]), room);
  };
  std::vector<float> conflicts(largest.size());
  for (std::size_t a = 0; a < largest.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (conflict(a, b)) {
        ++conflicts[a];
        ++conflicts[b];
      }
    }
  }
  std::vector<std::size_t> clique;
  for (const std::size_t at : largest_first(conflicts)) {
    if (std::ranges::all_of(clique, [&](std::size_t other) { return conflict(at, other); })) {
      clique.push_back(at);
    }
  }
  return static_cast<int>(clique.size());
}

}  // namespace

bool VectorInstance::holds(std::span<const std::int64_t> load) const {
  return std::ranges::equal(load, capacities, std::less_equal());
}

int fewest_bins(const VectorInstance& instance) {
  std::int64_t bins = count_conflicting_items(instance);
  const Amounts totals = totals_of(instance);
  for (std::size_t dimension = 0; dimension < totals.size(); ++dimension) {
    const std::int64_t capacity = instance.capacities[dimension];
    bins = std::max(bins, (totals[dimension] + capacity - 1) / capacity);
  }
  return static_cast<int>(bins);
}

std::vector<float> surrogate_sizes(const VectorInstance& instance) {
  const Amounts totals = totals_of(instance);
  std::vector<float> sizes(instance.items());
  for (std::size_t at = 0; at < instance.sizes.size(); ++at) {
    const std::size_t dimension = at % totals.size();
    const auto capacity = static_cast<float>(instance.capacities[dimension]);
    const float scarcity = static_cast<float>(totals[dimension]) / capacity;
    sizes[at / totals.size()] += scarcity * static_cast<float>(instance.sizes[at]) / capacity;
  }
  return sizes;
}

Placement pack_greedily(const VectorInstance& instance) {
  Placement placement(instance.items());
  std::vector<Amounts> loads;
  for (const std::size_t item : largest_first(surrogate_sizes(instance))) {
    auto bin = std::ranges::find_if(loads, [&](const Amounts& load) {
      return fit_together(load, instance.size_of(item), instance.capacities);
    });
    if (bin == loads.end()) {
      bin = loads.emplace(loads.end(), instance.dimensions());
    }
    std::ranges::transform(*bin, instance.size_of(item), bin->begin(), std::plus());
    placement[item] = static_cast<int>(bin - loads.begin());
  }
  return placement;
}

}  // namespace edgewise::packing
