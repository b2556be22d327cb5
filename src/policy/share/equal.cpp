// `equal`: every tenant has the same share of the site, and no more.
#include "policy/share/allotment.h"

namespace edgewise {

SharingMethod equal_sharing() {
  return {.name = "equal",
          .meaning = "the same share for each tenant",
          .fit =
              [](const SitePast& past) {
                const std::size_t tenants = past.site().tenants.size();
                return allotment_settings(
                    past.site(),
                    std::vector(tenants, pool_cores(past.site()) / static_cast<double>(tenants)));
              },
          .start = start_new<Allotment>};
}

}  // namespace edgewise
