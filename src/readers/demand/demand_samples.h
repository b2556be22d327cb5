#pragma once

#include <string>
#include <vector>

#include "readers/demand/demand_reading.h"
#include "readers/table/time_grid.h"

namespace edgewise {

// The steps from samples to requests in each interval, the same for every format. They throw
// ValueError where the fault is in no one row.

struct Samples {
  std::string name;                   // it may tell the unit
  std::string cell_unit;              // as the cells write it, such as req/s
  bool cells_have_multiples = false;  // such as 1.2 K
  std::vector<UnixTime> times;
  std::vector<double> values;           // NaN is a gap
  std::optional<Seconds> usual_step_s;  // of the longest series in the same file
  bool times_are_ends = false;  // Prometheus stamps a rate with the end of the time that it covers
  RowFault time_fault;
  RowFault value_fault;
};

// A series that gives no count at all. It is a fault alone, but not in a sum.
struct NoValues : ValueError {
  using ValueError::ValueError;
};

DemandReading counts_of(Samples samples, const DemandOptions& options);

// Gives the counts over another interval. Counts are split evenly; an interval that is partly a gap
// takes the mean rate of the rest.
Series resample(const Series& counts, Seconds interval_s);

}  // namespace edgewise
