#pragma once

#include "io/text_file.h"
#include "readers/demand/demand_reading.h"

namespace edgewise {

// A table with a column a series, series as rows, a row a request, or a column a minute as in
// Azure Functions' of 2019. Throws InputError, or ValueError where no one row is at fault.
DemandReading read_demand_table(TextStream& stream, const DemandOptions& options);

}  // namespace edgewise
