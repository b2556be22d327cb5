#pragma once

#include <string>
#include <vector>

#include "survey/draft/server_drafts.h"
#include "survey/metrics/request_floor.h"
#include "survey/tenant_survey.h"

namespace edgewise {

// All that was found of one tenant.
struct FoundTenant {
  std::string name;
  const SurveyedWorkload* workload = nullptr;  // none if no cluster was read
  DemandOrigin origin;
  TenantSurvey survey;
  std::vector<Seconds> startups_s;  // of its running pods
  TenantPlacement placement;
  RequestFloor floor;
  std::optional<int> priority;  // if the tenants' priority classes differ
  Seconds history_s = 0;
};

DraftItem tenant_draft(const FoundTenant& tenant, const std::vector<NodeGroup>& groups,
                       std::vector<std::string>& warnings);

}  // namespace edgewise
