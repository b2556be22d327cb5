#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/series.h"

namespace edgewise::packing {

// The samples from `first` up to, but without, `end`.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - first; }
};

// What each workload used of one resource, at a regular interval. NaN is a gap.
struct Usage {
  std::vector<std::string> names;
  UnixTime start = 0;
  Seconds interval_s = 0;
  std::size_t samples = 0;
  std::vector<float> values;  // a row for each workload
  std::string unit;           // empty unless the file names one

  std::size_t workloads() const { return names.size(); }
  Stretch whole() const { return {0, samples}; }
  UnixTime time_of(std::size_t sample) const {
    return start + interval_s * static_cast<double>(sample);
  }
  std::span<float> of(std::size_t workload) {
    return std::span(values).subspan(workload * samples, samples);
  }
  std::span<const float> of(std::size_t workload, Stretch stretch) const {
    return std::span(values).subspan(workload * samples + stretch.first, stretch.size());
  }
};

// The share of samples that have a value.
double coverage(std::span<const float> samples);

// The highest value, or NaN if there is none.
float known_peak(std::span<const float> samples);

// Gives each gap the higher of the values on its two sides, which errs towards more room. Samples
// with no value at all stay as they are.
void bridge_gaps(std::span<float> samples);

}  // namespace edgewise::packing
