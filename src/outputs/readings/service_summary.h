#pragma once

#include <string>

#include "calibration/estimate.h"
#include "model/json.h"

namespace edgewise {

// What `edgewise calibrate` shows.

// In the keys and units of a site file's `service`, to three digits.
Json service_keys(const ServiceEstimate& service);
Json service_summary(const ServiceEstimate& service);
std::string service_summary_text(const ServiceEstimate& service);

}  // namespace edgewise
