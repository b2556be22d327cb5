#include "packing/usage.h"

#include <algorithm>
#include <cmath>

namespace edgewise::packing {
namespace {

bool is_gap(float sample) {
  return std::isnan(sample);
}

}  // namespace

double coverage(std::span<const float> samples) {
  return 1 - static_cast<double>(std::ranges::count_if(samples, is_gap)) /
                 static_cast<double>(samples.size());
}

float known_peak(std::span<const float> samples) {
  float peak = -1;
  for (const float sample : samples) {
    peak = sample > peak ? sample : peak;
  }
  return peak < 0 ? std::nanf("") : peak;
}

void bridge_gaps(std::span<float> samples) {
  auto gap = std::ranges::find_if(samples, is_gap);
  while (gap != samples.end()) {
    const auto after = std::find_if_not(gap, samples.end(), is_gap);
    const float left = gap == samples.begin() ? *gap : gap[-1];
    const float right = after == samples.end() ? *gap : *after;
    std::fill(gap, after, std::fmax(left, right));
    gap = std::find_if(after, samples.end(), is_gap);
  }
}

}  // namespace edgewise::packing
