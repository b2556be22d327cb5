#pragma once

#include <string_view>

#include "io/text_file.h"
#include "readers/demand/demand_reading.h"

namespace edgewise {

// Logs in the common and combined formats, and others with a line a request that hold
// `[time] "request`. `options.column` keeps only the lines with that text.

bool is_access_log(std::string_view head);
DemandReading read_access_log(TextStream& stream, const DemandOptions& options);

}  // namespace edgewise
