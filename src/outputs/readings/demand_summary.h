#pragma once

#include <string>

#include "model/json.h"
#include "readers/demand/demand_reading.h"

namespace edgewise {

// What `edgewise demand` shows. Days are those of `zone`.

Json demand_summary(const DemandReading& reading, const std::string& zone);
std::string demand_summary_text(const Json& summary);

}  // namespace edgewise
