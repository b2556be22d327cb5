#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// TDACP's second stage: how much to reserve so that a peak fits with a given probability, the SLA.
// The formulas are our reconstruction from the paper's prose; see docs/papers/packing.md.
namespace edgewise::packing {

enum class PeakModel : std::uint8_t { normal, empirical };

inline constexpr std::size_t samples_per_peak = 10;  // the paper's slice period

// The maximum of each `period` samples. NaN is a gap, and a period of nothing but gaps has no
// peak. Samples left over at the end are a period only if there is no whole one.
std::vector<double> period_peaks(std::span<const float> samples,
                                 std::size_t period = samples_per_peak);

// The reservation that a share `sla` of peaks stay within, for 0 < sla < 1: mu + sigma Phi^-1(sla)
// under the normal model, or the least such peak. For a class of workloads, join their peaks. It is
// never negative, and 0 if there are no peaks.
double reservation(std::span<const double> peaks, double sla, PeakModel model);

// The share of `peaks`, of which there is at least one, that stay within `reserved`.
double delivered_sla(std::span<const double> peaks, double reserved);

// How many workloads fit in the budget of `count` when each one's reservation is relaxed.
std::int64_t count_after_relaxing(std::int64_t count, double reserved, double relaxed);

// A class is at risk when more than this many of its workloads pass their reservation at once.
constexpr std::int64_t tolerated_excesses(std::int64_t count) {
  return count / 10;
}

// The chance of that, and of that in any class of a slice, were all workloads independent.
double class_risk(std::int64_t count, double sla);
double slice_risk(std::span<const double> class_risks);

}  // namespace edgewise::packing
