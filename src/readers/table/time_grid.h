#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/series.h"
#include "readers/table/table.h"

namespace edgewise {

inline constexpr std::size_t most_slots = 10'000'000;

// Where a column's rows lie on a regular grid of time. Slots that no row has are gaps.
struct TimeGrid {
  UnixTime start = 0;
  Seconds interval_s = 0;
  std::size_t slots = 0;
  std::vector<std::uint32_t> slot_of_row;
};

struct GridRules {
  bool allows_repeats = false;
  std::optional<Seconds> step_s;      // if other series of the file have shown it
  std::optional<Seconds> interval_s;  // to gather times into, where they are on no grid
  bool has_keys = false;              // whether the user has a way to give that interval
};

// The commonest step between neighbouring times, or the shortest if several are as common.
std::optional<Seconds> commonest_step(const std::vector<UnixTime>& times);

// `times` is not empty. One may miss its slot by a twentieth of the interval, as a timer's do, and
// as midnight does when the clocks change. Throws InputError on one that is repeated or further
// off.
TimeGrid fit_time_grid(const std::vector<UnixTime>& times, const GridRules& rules,
                       const RowFault& fault);

}  // namespace edgewise
