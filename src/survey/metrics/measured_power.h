#pragma once

#include <map>
#include <string>

#include "calibration/power_fit.h"
#include "survey/metrics/lookback.h"
#include "survey/objects/inventory.h"

namespace edgewise {

using PowerByNode = std::map<std::string, PowerReadings>;

// Each node's watts beside the share of its CPU that its containers used. The minutes in which it
// went off or came back are left out. `watts_query` has a series a node, for `series_of_node`.
PowerByNode fetch_power(Prometheus& prometheus, const std::string& watts_query,
                        const Inventory& inventory, const Lookback& lookback);

}  // namespace edgewise
