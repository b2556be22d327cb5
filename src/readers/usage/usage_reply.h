#pragma once

#include "io/text_file.h"
#include "readers/usage/usage_file.h"

namespace edgewise {

// Prometheus' reply to a range query. Each series is a workload, named by the values of the labels
// that tell the series apart. Throws ValueError or InputError.
packing::Usage read_usage_reply(TextStream& stream, const UsageSource& source);

}  // namespace edgewise
