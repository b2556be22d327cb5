#pragma once

#include <vector>

#include "io/field.h"
#include "model/json.h"
#include "model/site.h"

namespace edgewise {

// The items of `other_pods`, without their histories. `site` has its servers and tenants.
std::vector<OtherPods> read_other_pods(const std::vector<Field>& items, const Site& site);
Json other_pods_to_json(const std::vector<OtherPods>& others);

}  // namespace edgewise
