// `empirical`: a quantile of a pod's peaks as they were.
#include "policy/overcommit/pod_use.h"

namespace edgewise {

OvercommitMethod empirical_overcommit() {
  return {.name = "empirical",
          .meaning = "enough for a pod's peaks, as they were",
          .fit = [](const SitePast& past) {
            return RequestSets{requests_for_peaks(past, packing::PeakModel::empirical)};
          }};
}

}  // namespace edgewise
