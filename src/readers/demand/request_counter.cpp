#include "readers/demand/request_counter.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "model/spelling.h"
#include "readers/table/time_grid.h"

namespace edgewise {
namespace {

// A long silence in a busy log suggests that lines are missing, and not that demand was zero.
std::optional<std::string> warning_of_silence(const Series& counts) {
  std::size_t longest = 0;
  std::size_t its_end = 0;
  std::size_t run = 0;
  std::size_t silent = 0;
  for (std::size_t slot = 0; slot < counts.values.size(); ++slot) {
    run = counts.values[slot] == 0 ? run + 1 : 0;
    silent += run > 0 ? 1 : 0;
    if (run > longest) {
      longest = run;
      its_end = slot + 1;
    }
  }
  const Seconds length_s = counts.interval_s * static_cast<double>(longest);
  if (length_s < hour_s || 2 * (silent - longest) > counts.values.size() - longest) {
    return std::nullopt;
  }
  return fmt::format(
      "it has no request for {} until {}, which is taken as no demand; if lines are missing "
      "there, save the series with `edgewise demand --csv` and remove those rows",
      format_duration(length_s),
      format_timestamp(counts.start + counts.interval_s * static_cast<double>(its_end)));
}

}  // namespace

void RequestCounter::add(UnixTime time, double requests) {
  const auto slot = static_cast<std::int64_t>(std::floor(time / interval_s_));
  first_slot_ = counts_.empty() ? slot : first_slot_;
  const std::int64_t end = first_slot_ + std::ssize(counts_);
  if (slot < first_slot_ || slot >= end) {
    const std::int64_t first = std::min(slot, first_slot_);
    const std::int64_t slots = std::max(slot + 1, end) - first;
    if (std::cmp_greater(slots, most_slots)) {
      throw ValueError(fmt::format(
          "{} is more than the limit of {} intervals from the other times; check it, or set a "
          "longer `interval`",
          format_timestamp(time), most_slots));
    }
    counts_.insert(counts_.begin(), first_slot_ - first, 0.0);
    counts_.resize(slots);
    first_slot_ = first;
  }
  counts_[slot - first_slot_] += requests;
}

DemandReading RequestCounter::reading(std::string format) const {
  if (counts_.empty()) {
    throw ValueError(column_.empty()
                         ? "it holds no request; give a file that does"
                         : fmt::format("no request has '{}'; correct `column`", excerpt(column_)));
  }
  DemandReading reading{.counts = {.start = static_cast<double>(first_slot_) * interval_s_,
                                   .interval_s = interval_s_,
                                   .values = {counts_.begin(), counts_.end()}},
                        .format = std::move(format),
                        .column = column_,
                        .unit = DemandUnit::request};
  if (const auto note = warning_of_silence(reading.counts)) {
    reading.notes.push_back(*note);
  }
  return reading;
}

}  // namespace edgewise
