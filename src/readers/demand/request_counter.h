#pragma once

#include <cstdint>
#include <deque>

#include "readers/demand/demand_reading.h"

namespace edgewise {

// Counts single requests, in any order, into intervals. Memory follows the span of time alone.
// Both functions throw ValueError.
class RequestCounter {
 public:
  explicit RequestCounter(const DemandOptions& options)
      : interval_s_(options.interval_s.value_or(minute_s)), column_(options.column) {}

  void add(UnixTime time, double requests = 1);
  DemandReading reading(std::string format) const;

 private:
  Seconds interval_s_;
  std::string column_;
  std::int64_t first_slot_ = 0;
  std::deque<double> counts_;
};

}  // namespace edgewise
