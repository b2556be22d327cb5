#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

// TDACP's first stage: slices take from private shares and then from a shared pool. The formulas
// are our reconstruction from the paper's prose; see docs/papers/packing.md.
namespace edgewise::packing {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

// All in one unit, such as cores. With no private shares and the defaults, it is pure preemption.
struct QuotaRules {
  double total = 0;                    // the private shares and the shared pool together
  std::vector<double> private_shares;  // one a slice; they add up to no more than the total
  double threshold = unlimited;        // a slice that holds more of the pool is discounted
  double cap = unlimited;              // a slice that holds this much in all gets no more pool
  double floor = 0;                    // the pool that requests must leave free
};

// What one slice has been given and refused since the period began.
struct SliceAccount {
  double held = 0;
  double unmet = 0;                        // refused so far; it is not queued
  std::int64_t asks_within_threshold = 0;  // C1
  std::int64_t asks_past_threshold = 0;    // C2
};

// One tick: in order, slice i asks for `asks[i]` more. What passes its private share is discounted
// by C1 / (C1 + C2).
void grant_requests(const QuotaRules& rules, std::span<const double> asks,
                    std::span<SliceAccount> slices);

// Splits the free pool in proportion to unmet demand, within the caps and that demand.
void close_period(const QuotaRules& rules, std::span<SliceAccount> slices);

// A whole period from nothing, in which slice i asks for `demands[i]` in all, in equal parts over
// `ticks`. For a caller that knows what each slice wants now, and keeps no accounts.
std::vector<double> holdings_for(const QuotaRules& rules, std::span<const double> demands,
                                 int ticks = 100);

}  // namespace edgewise::packing
