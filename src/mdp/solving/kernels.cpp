#include "mdp/solving/kernels.h"

#include <array>

// Vectors whose size is not known to the compiler cannot be kept in arrays.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mdp/solving/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace edgewise::mdp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

template <typename Tag>
HWY_INLINE void correlate_one_vector(Tag tag, std::span<const double> taps, const double* in,
                                     std::ptrdiff_t step, double* out) {
  auto sum = hn::Zero(tag);
  std::ptrdiff_t at = 0;
  for (const double tap : taps) {
    sum = hn::MulAdd(hn::Set(tag, tap), hn::LoadU(tag, in + at), sum);
    at += step;
  }
  hn::StoreU(sum, tag, out);
}

// Four sums at once hide the latency of the multiply-add.
HWY_INLINE void correlate_four_vectors(std::span<const double> taps, const double* in,
                                       std::ptrdiff_t step, double* out) {
  const Wide tag;
  const std::size_t lanes = hn::Lanes(tag);
  auto sum0 = hn::Zero(tag);
  auto sum1 = sum0;
  auto sum2 = sum0;
  auto sum3 = sum0;
  std::ptrdiff_t at = 0;
  for (const double tap : taps) {
    const auto weight = hn::Set(tag, tap);
    sum0 = hn::MulAdd(weight, hn::LoadU(tag, in + at), sum0);
    sum1 = hn::MulAdd(weight, hn::LoadU(tag, in + at + lanes), sum1);
    sum2 = hn::MulAdd(weight, hn::LoadU(tag, in + at + 2 * lanes), sum2);
    sum3 = hn::MulAdd(weight, hn::LoadU(tag, in + at + 3 * lanes), sum3);
    at += step;
  }
  hn::StoreU(sum0, tag, out);
  hn::StoreU(sum1, tag, out + lanes);
  hn::StoreU(sum2, tag, out + 2 * lanes);
  hn::StoreU(sum3, tag, out + 3 * lanes);
}

constexpr std::size_t window_vectors = 8;

// For a step of 1 or -1. Taps a vector apart read the same inputs, shifted by one vector, so a
// window of them slides through the registers: one load for eight multiply-adds.
HWY_INLINE void correlate_window(std::span<const double> taps, const double* in, bool reversed,
                                 double* out) {
  const Wide tag;
  const std::size_t lanes = hn::Lanes(tag);
  const double* lowest = reversed ? in - (taps.size() - 1) : in;
  // Without the braces, GCC for arm64 cannot inline a vector's constructor into the array's.
  std::array<hn::Vec<Wide>, window_vectors> sums{};
  std::array<hn::Vec<Wide>, window_vectors> window{};
  sums.fill(hn::Zero(tag));
  for (std::size_t phase = 0; phase < lanes; ++phase) {
    for (std::size_t j = 1; j < window_vectors; ++j) {
      window[j] = hn::LoadU(tag, lowest + phase + (j - 1) * lanes);
    }
    for (std::size_t k = phase; k < taps.size(); k += lanes) {
      for (std::size_t j = 1; j < window_vectors; ++j) {
        window[j - 1] = window[j];
      }
      window.back() = hn::LoadU(tag, lowest + k + (window_vectors - 1) * lanes);
      const auto weight = hn::Set(tag, taps[reversed ? taps.size() - 1 - k : k]);
      for (std::size_t j = 0; j < window_vectors; ++j) {
        sums[j] = hn::MulAdd(weight, window[j], sums[j]);
      }
    }
  }
  for (std::size_t j = 0; j < window_vectors; ++j) {
    hn::StoreU(sums[j], tag, out + j * lanes);
  }
}

// The last group steps back to end with the output, and so repeats a few sums.
void correlate(std::span<const double> taps, const double* in, std::ptrdiff_t step,
               std::span<double> out) {
  const std::size_t lanes = hn::Lanes(Wide());
  const std::size_t window = window_vectors * lanes;
  if ((step == 1 || step == -1) && taps.size() >= 2 * lanes && out.size() >= window) {
    for (std::size_t i = 0; i < out.size(); i += window) {
      const std::size_t start = std::min(i, out.size() - window);
      correlate_window(taps, in + start, step < 0, &out[start]);
    }
  } else if (out.size() >= 4 * lanes) {
    for (std::size_t i = 0; i < out.size(); i += 4 * lanes) {
      const std::size_t start = std::min(i, out.size() - 4 * lanes);
      correlate_four_vectors(taps, in + start, step, &out[start]);
    }
  } else if (out.size() >= lanes) {
    for (std::size_t i = 0; i < out.size(); i += lanes) {
      const std::size_t start = std::min(i, out.size() - lanes);
      correlate_one_vector(Wide(), taps, in + start, step, &out[start]);
    }
  } else {
    for (std::size_t i = 0; i < out.size(); ++i) {
      correlate_one_vector(Single(), taps, in + i, step, &out[i]);
    }
  }
}

// The compiler vectorises these three for each instruction set.
void add_scaled(std::span<const double> in, double factor, double* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    out[i] += factor * in[i];
  }
}

void scale_and_add(std::span<const double> in, double constant, double factor,
                   double* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    out[i] = factor * out[i] + (in[i] + constant);
  }
}

void keep_cheaper(std::span<const double> in, double switching_cost, double* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    const double kept = out[i];
    out[i] = std::min(kept, in[i] + switching_cost);
  }
}

template <typename Tag>
HWY_INLINE Bracket move_vectors(Tag tag, std::span<const double> target, double shift, double share,
                                double* out) {
  auto low = hn::Set(tag, Bracket().low);
  auto high = hn::Set(tag, Bracket().high);
  for (std::size_t i = 0; i < target.size(); i += hn::Lanes(tag)) {
    const auto value = hn::LoadU(tag, out + i);
    const auto change = hn::Sub(hn::LoadU(tag, &target[i]), value);
    low = hn::Min(low, change);
    high = hn::Max(high, change);
    const auto move = hn::Sub(change, hn::Set(tag, shift));
    hn::StoreU(hn::MulAdd(hn::Set(tag, share), move, value), tag, out + i);
  }
  return {hn::GetLane(hn::MinOfLanes(tag, low)), hn::GetLane(hn::MaxOfLanes(tag, high))};
}

Bracket move_towards(std::span<const double> target, double shift, double share, double* out) {
  const std::size_t whole = target.size() - target.size() % hn::Lanes(Wide());
  Bracket range = move_vectors(Wide(), target.first(whole), shift, share, out);
  range.include(move_vectors(Single(), target.subspan(whole), shift, share, out + whole));
  return range;
}

}  // namespace edgewise::mdp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgewise::mdp {

HWY_EXPORT(correlate);
HWY_EXPORT(add_scaled);
HWY_EXPORT(scale_and_add);
HWY_EXPORT(keep_cheaper);
HWY_EXPORT(move_towards);

void correlate(std::span<const double> taps, const double* in, std::ptrdiff_t step,
               std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(correlate)(taps, in, step, out);
}

void add_scaled(std::span<const double> in, double factor, double* out) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(in, factor, out);
}

void scale_and_add(std::span<const double> in, double constant, double factor, double* out) {
  HWY_DYNAMIC_DISPATCH(scale_and_add)(in, constant, factor, out);
}

void keep_cheaper(std::span<const double> in, double switching_cost, double* out) {
  HWY_DYNAMIC_DISPATCH(keep_cheaper)(in, switching_cost, out);
}

Bracket move_towards(std::span<const double> target, double shift, double share, double* out) {
  return HWY_DYNAMIC_DISPATCH(move_towards)(target, shift, share, out);
}

}  // namespace edgewise::mdp
#endif
