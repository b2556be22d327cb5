#pragma once

#include <vector>

#include "io/field.h"
#include "model/json.h"
#include "model/site.h"
#include "readers/site/demand_fields.h"

namespace edgewise {

// The items of `other_pods`, without their histories. `site` has its servers and tenants.
std::vector<OtherPods> read_other_pods(const std::vector<Field>& items, const Site& site);
// Adds each item's `count` to the history, which has been read.
void read_other_pod_counts(const std::vector<Field>& items, const DemandPlaces& places,
                           Scenario& scenario);
Json other_pods_to_json(const std::vector<OtherPods>& others);

}  // namespace edgewise
