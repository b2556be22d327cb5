#include "packing/placement/kernels.h"

#include <algorithm>

#include "packing/placement/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packing/placement/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace edgewise::packing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, row_block>;

HWY_INLINE hn::Vec<Floats> load(Row row, std::size_t at) {
  return hn::Load(Floats(), row.data() + at);
}

// Two sums at once hide the latency of the addition.
template <typename Term>
HWY_INLINE float sum_of(std::size_t size, const Term& term) {
  const Floats tag;
  const std::size_t lanes = hn::Lanes(tag);
  auto even = hn::Zero(tag);
  auto odd = hn::Zero(tag);
  std::size_t at = 0;
  for (; at + 2 * lanes <= size; at += 2 * lanes) {
    even = hn::Add(even, term(at));
    odd = hn::Add(odd, term(at + lanes));
  }
  if (at < size) {
    even = hn::Add(even, term(at));
  }
  return hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd)));
}

float row_sum(Row row) {
  return sum_of(row.size(), [&](std::size_t at) HWY_ATTR { return load(row, at); });
}

float row_dot(Row a, Row b) {
  return sum_of(a.size(),
                [&](std::size_t at) HWY_ATTR { return hn::Mul(load(a, at), load(b, at)); });
}

float row_peak(Row row) {
  const Floats tag;
  auto peak = hn::Zero(tag);
  for (std::size_t at = 0; at < row.size(); at += hn::Lanes(tag)) {
    peak = hn::Max(peak, load(row, at));
  }
  return hn::GetLane(hn::MaxOfLanes(tag, peak));
}

void add_row_to(std::span<float> sum, Row row) {
  const Floats tag;
  for (std::size_t at = 0; at < row.size(); at += hn::Lanes(tag)) {
    hn::Store(hn::Add(load(sum, at), load(row, at)), tag, &sum[at]);
  }
}

float peak_of_sum(Row a, Row b, float limit) {
  const Floats tag;
  auto peak = hn::Zero(tag);
  for (std::size_t at = 0; at < a.size(); at += hn::Lanes(tag)) {
    peak = hn::Max(peak, hn::Add(load(a, at), load(b, at)));
    if (!hn::AllFalse(tag, hn::Gt(peak, hn::Set(tag, limit)))) {
      break;
    }
  }
  return hn::GetLane(hn::MaxOfLanes(tag, peak));
}

void exponentiate(std::span<float> row, float slope) {
  const Floats tag;
  for (std::size_t at = 0; at < row.size(); at += hn::Lanes(tag)) {
    hn::Store(hn::Exp(tag, hn::Mul(hn::Set(tag, slope), load(row, at))), tag, &row[at]);
  }
}

float change_by_adding(Row risk, Row factor) {
  return sum_of(risk.size(), [&](std::size_t at) HWY_ATTR {
    return hn::MulSub(load(risk, at), load(factor, at), load(risk, at));
  });
}

float change_by_removing(Row risk, Row factor) {
  return sum_of(risk.size(), [&](std::size_t at) HWY_ATTR {
    return hn::Sub(hn::Div(load(risk, at), load(factor, at)), load(risk, at));
  });
}

// A (b/a - 1) + B (a/b - 1) = (b - a) / (a b) * (A b - B a), which divides once.
float change_by_swapping(Row risk_a, Row factor_a, Row risk_b, Row factor_b) {
  return sum_of(risk_a.size(), [&](std::size_t at) HWY_ATTR {
    const auto a = load(factor_a, at);
    const auto b = load(factor_b, at);
    return hn::Mul(hn::Div(hn::Sub(b, a), hn::Mul(a, b)),
                   hn::MulSub(load(risk_a, at), b, hn::Mul(load(risk_b, at), a)));
  });
}

// The compiler vectorises this for each instruction set.
void exchange_factor(std::span<double> product, Row joining, Row leaving, float ceiling,
                     std::span<float> risk) {
  for (std::size_t at = 0; at < product.size(); ++at) {
    const double changed = product[at] * (joining[at] / leaving[at]);
    product[at] = changed;
    risk[at] = static_cast<float>(changed < ceiling ? changed : ceiling);
  }
}

}  // namespace edgewise::packing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgewise::packing {

HWY_EXPORT(row_sum);
HWY_EXPORT(row_peak);
HWY_EXPORT(row_dot);
HWY_EXPORT(add_row_to);
HWY_EXPORT(peak_of_sum);
HWY_EXPORT(exponentiate);
HWY_EXPORT(change_by_adding);
HWY_EXPORT(change_by_removing);
HWY_EXPORT(change_by_swapping);
HWY_EXPORT(exchange_factor);

float row_sum(Row row) {
  return HWY_DYNAMIC_DISPATCH(row_sum)(row);
}

float row_peak(Row row) {
  return HWY_DYNAMIC_DISPATCH(row_peak)(row);
}

float row_dot(Row a, Row b) {
  return HWY_DYNAMIC_DISPATCH(row_dot)(a, b);
}

void add_row_to(std::span<float> sum, Row row) {
  HWY_DYNAMIC_DISPATCH(add_row_to)(sum, row);
}

float peak_of_sum(Row a, Row b, float limit) {
  return HWY_DYNAMIC_DISPATCH(peak_of_sum)(a, b, limit);
}

void exponentiate(std::span<float> row, float slope) {
  HWY_DYNAMIC_DISPATCH(exponentiate)(row, slope);
}

float change_by_adding(Row risk, Row factor) {
  return HWY_DYNAMIC_DISPATCH(change_by_adding)(risk, factor);
}

float change_by_removing(Row risk, Row factor) {
  return HWY_DYNAMIC_DISPATCH(change_by_removing)(risk, factor);
}

float change_by_swapping(Row risk_a, Row factor_a, Row risk_b, Row factor_b) {
  return HWY_DYNAMIC_DISPATCH(change_by_swapping)(risk_a, factor_a, risk_b, factor_b);
}

void exchange_factor(std::span<double> product, Row joining, Row leaving, float ceiling,
                     std::span<float> risk) {
  HWY_DYNAMIC_DISPATCH(exchange_factor)(product, joining, leaving, ceiling, risk);
}

}  // namespace edgewise::packing
#endif
