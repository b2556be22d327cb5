#pragma once

#include <string_view>

#include "io/text_file.h"
#include "readers/demand/demand_reading.h"

namespace edgewise {

// Logs with a line for each request, as text or as JSON. readers/log/ has the rules for a line, and
// for what `options.column` chooses.

bool is_access_log(std::string_view head);
DemandReading read_access_log(TextStream& stream, const DemandOptions& options);

}  // namespace edgewise
