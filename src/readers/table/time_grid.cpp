#include "readers/table/time_grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/timestamps.h"

namespace edgewise {
namespace {

void fill_slots(TimeGrid& grid, const std::vector<UnixTime>& times, double rounding,
                const RowFault& fault) {
  grid.slot_of_row.reserve(times.size());
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double slot = (times[row] - grid.start) / grid.interval_s + rounding;
    if (slot >= most_slots) {
      throw fault(row, fmt::format("more than the limit of {} intervals after {}; check both times",
                                   most_slots, format_timestamp(grid.start)));
    }
    grid.slot_of_row.push_back(static_cast<std::uint32_t>(std::max(slot, 0.0)));
  }
  grid.slots = std::ranges::max(grid.slot_of_row) + 1;
}

void refuse_repeats(const TimeGrid& grid, const GridRules& rules, const RowFault& fault) {
  std::vector<bool> taken(grid.slots);
  for (std::size_t row = 0; row < grid.slot_of_row.size(); ++row) {
    if (taken[grid.slot_of_row[row]]) {
      throw fault(row,
                  fmt::format("an earlier row has the same time; keep one row for each interval{}",
                              rules.has_keys ? ", set `interval` to gather the rows, or set "
                                               "`timezone` if summer time ended then"
                                             : ""));
    }
    taken[grid.slot_of_row[row]] = true;
  }
}

}  // namespace

std::optional<Seconds> commonest_step(const std::vector<UnixTime>& times) {
  if (!std::ranges::is_sorted(times) && !std::ranges::is_sorted(times, std::greater())) {
    std::vector<UnixTime> sorted = times;
    std::ranges::sort(sorted);
    return commonest_step(sorted);
  }
  std::map<std::int64_t, std::size_t> steps_ms;
  std::size_t* count = nullptr;
  Seconds last_step = 0;
  for (std::size_t at = 1; at < times.size(); ++at) {
    const Seconds step = std::abs(times[at] - times[at - 1]);
    if (count == nullptr || step != last_step) {
      // Long steps count to the second, so that a timer's jitter does not make them differ.
      count = &steps_ms[std::llround((step >= 9.5 ? std::round(step) : step) * 1e3)];
      last_step = step;
    }
    ++*count;
  }
  steps_ms.erase(0);
  if (steps_ms.empty()) {
    return std::nullopt;
  }
  const auto commonest =
      std::ranges::max_element(steps_ms, {}, [](const auto& step) { return step.second; });
  return static_cast<double>(commonest->first) / 1e3;
}

TimeGrid fit_time_grid(const std::vector<UnixTime>& times, const GridRules& rules,
                       const RowFault& fault) {
  const auto step = rules.step_s ? rules.step_s : commonest_step(times);
  if (!step && !rules.interval_s) {
    throw fault(0,
                fmt::format("this is the only time, so it shows no interval; give at least two{}",
                            rules.has_keys ? ", or set `interval`" : ""));
  }
  TimeGrid grid{.start = std::ranges::min(times), .interval_s = step ? *step : *rules.interval_s};
  const auto stray = std::ranges::find_if(times, [&](UnixTime time) {
    const double slots = (time - grid.start) / grid.interval_s;
    return std::abs(slots - std::floor(slots + 0.5)) > 0.05 + 1e-9;
  });
  if (stray == times.end()) {
    fill_slots(grid, times, 0.5, fault);
  } else if (rules.interval_s) {
    grid.interval_s = *rules.interval_s;
    grid.start = std::floor(grid.start / grid.interval_s) * grid.interval_s;
    fill_slots(grid, times, 1e-9, fault);
  } else {
    throw fault(stray - times.begin(),
                fmt::format("off the file's interval of {} from {}; give one row for each regular "
                            "interval{}",
                            format_duration(grid.interval_s), format_timestamp(grid.start),
                            rules.has_keys ? ", or set `interval` to gather the rows" : ""));
  }
  if (!rules.allows_repeats) {
    refuse_repeats(grid, rules, fault);
  }
  return grid;
}

}  // namespace edgewise
