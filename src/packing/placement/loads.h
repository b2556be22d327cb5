#pragma once

#include <span>
#include <vector>

#include "packing/placement/rows.h"
#include "packing/usage.h"

namespace edgewise::packing {

// The most that a server holds. The excess over 1 absorbs the rounding of sums of floats.
inline constexpr float full_load = 1.000004F;

// One resource: its use, and what a server has of it.
struct Resource {
  Usage usage;
  double capacity = 0;
};

// Usage as shares of one server, without gaps. A row holds one resource's samples after another's.
class Loads {
 public:
  Loads() = default;
  Loads(std::size_t rows, std::size_t resources, std::size_t samples, Seconds interval_s = 0)
      : resources_(resources),
        samples_(samples),
        interval_s_(interval_s),
        rows_(rows, resources * samples) {}

  std::size_t size() const { return rows_.size(); }
  std::size_t resources() const { return resources_; }
  std::size_t samples() const { return samples_; }
  Seconds length_s() const { return interval_s_ * static_cast<double>(samples_); }
  std::size_t width() const { return resources_ * samples_; }

  std::span<float> operator[](std::size_t row) { return rows_[row]; }
  std::span<const float> operator[](std::size_t row) const { return rows_[row]; }
  std::span<float> of(std::size_t row, std::size_t resource) {
    return rows_[row].subspan(resource * samples_, samples_);
  }
  std::span<const float> of(std::size_t row, std::size_t resource) const {
    return rows_[row].subspan(resource * samples_, samples_);
  }

  void add_row() { rows_.add_row(); }
  Loads zeros(std::size_t rows) const { return {rows, resources_, samples_, interval_s_}; }
  Loads during(std::initializer_list<Stretch> stretches) const;
  Loads only(std::span<const std::size_t> rows) const;

 private:
  std::size_t resources_ = 0;
  std::size_t samples_ = 0;
  Seconds interval_s_ = 0;
  Rows rows_;
};

// The samples of `stretch` at which every resource has a value for some workload. The others are
// holes in the record, and are neither fitted nor judged.
std::vector<std::size_t> recorded_samples(std::span<const Resource> resources, Stretch stretch);

// The loads at `samples`, which rise. Gaps are bridged without a look past the last of them, so
// each workload needs a value by then. The resources have the same workloads and times.
Loads loads_at(std::span<const Resource> resources, std::span<const std::size_t> samples);

// No placement on fewer servers is free of overload.
int fewest_servers(const Loads& loads);

}  // namespace edgewise::packing
