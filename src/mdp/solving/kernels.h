#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>

// The inner loops, on the widest vectors that the CPU has. Inputs and outputs never overlap.
namespace edgewise::mdp {

struct Bracket {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  double width() const { return high - low; }
  void include(const Bracket& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

// out[i] = sum over k of taps[k] * in[i + k * step]
void correlate(std::span<const double> taps, const double* in, std::ptrdiff_t step,
               std::span<double> out);

// out[i] += factor * in[i]
void add_scaled(std::span<const double> in, double factor, double* out);

// out[i] = factor * out[i] + (in[i] + constant)
void scale_and_add(std::span<const double> in, double constant, double factor, double* out);

// out[i] = min(out[i], in[i] + switching_cost)
void keep_cheaper(std::span<const double> in, double switching_cost, double* out);

// out[i] += share * (target[i] - out[i] - shift). Returns the range of target[i] - out[i] before.
Bracket move_towards(std::span<const double> target, double shift, double share, double* out);

}  // namespace edgewise::mdp
