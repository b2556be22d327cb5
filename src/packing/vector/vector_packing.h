#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "packing/placement/placement.h"

namespace edgewise::packing {

// Items with a fixed size in each of several dimensions. A size may be negative.
struct VectorInstance {
  std::vector<std::int64_t> capacities;  // each above 0
  std::vector<std::int64_t> sizes;       // a row for each item

  std::size_t dimensions() const { return capacities.size(); }
  std::size_t items() const { return sizes.size() / dimensions(); }
  std::span<const std::int64_t> size_of(std::size_t item) const {
    return std::span(sizes).subspan(item * dimensions(), dimensions());
  }
  bool holds(std::span<const std::int64_t> load) const;
};

// A lower bound: the bins that the fullest dimension needs or, if that is more, the size of a set
// of items of which no two fit in one bin.
int fewest_bins(const VectorInstance& instance);

// Each item's size as one number: its shares of a bin, weighted by how scarce each dimension is.
std::vector<float> surrogate_sizes(const VectorInstance& instance);

// First fit, largest first. Every item fits an empty bin.
Placement pack_greedily(const VectorInstance& instance);

}  // namespace edgewise::packing
