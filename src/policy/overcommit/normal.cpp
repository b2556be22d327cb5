// `normal`: TDACP's rule, which takes a pod's peaks to be normally distributed.
#include "policy/overcommit/pod_use.h"

namespace edgewise {

OvercommitMethod normal_overcommit() {
  return {.name = "normal",
          .meaning = "enough for a pod's peaks, by a normal model",
          .fit =
              [](const SitePast& past) {
                return RequestSets{requests_for_peaks(past, packing::PeakModel::normal)};
              },
          .for_workloads = "normal"};
}

}  // namespace edgewise
