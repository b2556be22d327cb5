#pragma once

#include <functional>
#include <vector>

#include "packing/overcommit/overcommit.h"
#include "policy/method.h"

namespace edgewise {

// The cores that one of the tenant's pods used in each minute of the past; NaN in a gap.
std::vector<float> pod_use(const SitePast& past, std::size_t tenant);

double mean_pod_use(const SitePast& past, std::size_t tenant);  // over all its pods and minutes

// A round request for each tenant that covers its `cores`, but never above the site file's.
std::vector<Millicores> requests_for(const SitePast& past,
                                     const std::function<double(std::size_t)>& cores);

// TDACP's second stage: what a pod's peaks stay within as often as its tenant's requests must be
// in time.
std::vector<Millicores> requests_for_peaks(const SitePast& past, packing::PeakModel model);

}  // namespace edgewise
