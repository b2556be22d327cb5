// `none`: pods reserve what the site file says.
#include "policy/method.h"

namespace edgewise {

OvercommitMethod no_overcommit() {
  return {.name = "none",
          .fit = [](const TenantPast& past) { return past.tenant().pod.cpu_request; }};
}

}  // namespace edgewise
