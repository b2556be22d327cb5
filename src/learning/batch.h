#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <span>
#include <vector>

namespace edgewise::learning {

// Rows are padded with zeros to whole vectors of the widest kind, so no kernel has a remainder.
inline constexpr std::ptrdiff_t widest_vector = 16;

constexpr std::ptrdiff_t padded(std::ptrdiff_t width) {
  return (width + widest_vector - 1) / widest_vector * widest_vector;
}

using Floats =
    std::vector<float, boost::alignment::aligned_allocator<float, widest_vector * sizeof(float)>>;

// A row of values for each sample.
class Batch {
 public:
  explicit Batch(int width) : width_(width) {}

  int rows() const { return rows_; }
  std::ptrdiff_t stride() const { return padded(width_); }
  void resize(int rows) {
    rows_ = rows;
    if (const std::size_t size = rows * stride(); size > values_.size()) {
      values_.resize(size);
    }
  }

  std::span<float> operator[](int row) { return all().subspan(row * stride(), width_); }
  std::span<const float> operator[](int row) const { return all().subspan(row * stride(), width_); }
  std::span<float> all() { return std::span(values_).first(rows_ * stride()); }
  std::span<const float> all() const { return std::span(values_).first(rows_ * stride()); }

 private:
  int width_;
  int rows_ = 0;
  Floats values_;
};

}  // namespace edgewise::learning
