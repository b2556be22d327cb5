#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <span>
#include <vector>

namespace edgewise::packing {

inline constexpr std::size_t row_block = 16;  // the floats in a cache line

// A matrix whose rows are padded to whole cache lines, so that kernels need no tail.
class Rows {
 public:
  Rows() = default;
  Rows(std::size_t count, std::size_t width, float fill = 0)
      : count_(count),
        stride_((width + row_block - 1) / row_block * row_block),
        values_(count_ * stride_, fill) {}

  std::size_t size() const { return count_; }
  std::size_t stride() const { return stride_; }
  std::span<float> operator[](std::size_t row) { return {values_.data() + row * stride_, stride_}; }
  std::span<const float> operator[](std::size_t row) const {
    return {values_.data() + row * stride_, stride_};
  }
  void add_row() { values_.resize(++count_ * stride_); }

 private:
  std::size_t count_ = 0;
  std::size_t stride_ = 0;
  std::vector<float, boost::alignment::aligned_allocator<float, row_block * sizeof(float)>> values_;
};

}  // namespace edgewise::packing
