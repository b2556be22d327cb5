#pragma once

#include "survey/objects/inventory.h"

namespace edgewise {

// What quotas, budgets and LimitRanges allow a workload. Each function throws ValueError.

// How many more of its pods would be admitted; nothing if no quota counts them.
std::optional<int> room_under_quotas(const Json& quotas, const SurveyedWorkload& workload);

void read_budgets(const std::vector<ClusterBudget>& budgets, SurveyedWorkload& workload);

// The least share of these containers' CPU requests at which its pods are still admitted.
double least_admitted_share(const Json& limit_ranges, const SurveyedWorkload& workload,
                            const ContainerRequests& lowered);

}  // namespace edgewise
