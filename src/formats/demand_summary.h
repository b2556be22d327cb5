#pragma once

#include <string>

#include "formats/demand_reading.h"
#include "model/json.h"

namespace edgewise {

// What `edgewise demand` shows. Days are those of `zone`.

Json demand_summary(const DemandReading& reading, const std::string& zone);
std::string demand_summary_text(const Json& summary);

}  // namespace edgewise
