#pragma once

#include <string>

#include "model/json.h"
#include "packing/usage.h"

namespace edgewise {

// What `edgewise demand --usage` shows. Every workload must have a value.

Json usage_summary(const packing::Usage& usage);
std::string usage_summary_text(const Json& summary);

}  // namespace edgewise
