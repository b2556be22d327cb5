#pragma once

#include <string>
#include <vector>

#include "outputs/plan/change_record.h"
#include "policy/policy.h"

namespace edgewise {

// The fields of the tenant's HPA that a plan may set, as the site file has them.
Fields todays_hpa_fields(const Tenant& tenant);

struct ObjectChange {
  std::string title;  // such as "Deployment shop/storefront"
  ChangeRecord fields;
  bool restarts_pods = false;
};

// What `apply` will do to a cluster that is as the site file says.
std::vector<ObjectChange> object_changes(const Site& site, const Policy& policy);

}  // namespace edgewise
