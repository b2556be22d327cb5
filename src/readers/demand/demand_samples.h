#pragma once

#include <functional>
#include <string>
#include <vector>

#include "readers/demand/demand_reading.h"
#include "readers/table/time_column.h"

namespace edgewise {

// The steps from samples to requests in each interval, the same for every format. They throw
// ValueError where the fault is in no one row.

struct Samples {
  std::string name;       // it may tell the unit
  std::string cell_unit;  // as the cells write it, such as req/s
  std::vector<UnixTime> times;
  std::vector<std::optional<double>> values;
  bool times_are_ends = false;  // Prometheus stamps a rate with the end of the time that it covers
  RowFault time_fault;
  RowFault value_fault;
};

DemandReading counts_of(const Samples& samples, const DemandOptions& options);

// Reads the one of several series that `options.column` names, or all of them for `*`. Each has
// one or more names, the fullest first.
DemandReading read_chosen(const std::vector<std::vector<std::string>>& names,
                          const DemandOptions& options,
                          const std::function<DemandReading(std::size_t)>& read);

// Gives the counts over another interval. Counts are split evenly; an interval that is partly a gap
// takes the mean rate of the rest.
Series resample(const Series& counts, Seconds interval_s);

}  // namespace edgewise
