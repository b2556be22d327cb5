#pragma once

#include "readers/demand/demand_reading.h"
#include "readers/table/table_layout.h"

namespace edgewise {

// A day of the Azure Functions trace of 2019: a row a function, a column a minute. `options.column`
// is a function's hash, or an app's for the sum of its functions.
DemandReading read_azure_2019(const TableLayout& layout, const DemandOptions& options);

// The rows that `wanted` names by a hash or its start, or all for `*`. Throws ValueError if there
// are none, or if `wanted` is empty and there are several.
std::vector<std::size_t> azure_2019_rows(const TableLayout& layout, const std::string& wanted);

}  // namespace edgewise
