// `normal`: TDACP's rule, which takes a pod's peaks to be normally distributed.
#include "policy/overcommit/pod_use.h"

namespace edgewise {

OvercommitMethod normal_overcommit() {
  return {.name = "normal", .fit = [](const SitePast& past) {
            return RequestSets{requests_for_peaks(past, packing::PeakModel::normal)};
          }};
}

}  // namespace edgewise
