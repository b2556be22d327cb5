#pragma once

#include <string>
#include <vector>

#include "survey/draft/server_drafts.h"
#include "survey/metrics/request_floor.h"
#include "survey/survey_options.h"
#include "survey/tenant_survey.h"

namespace edgewise {

// All that was found of one tenant.
struct FoundTenant {
  std::string name;
  const SurveyedWorkload* workload = nullptr;  // none if no cluster was read
  const KnownTenant* known = nullptr;          // if the file that is being updated has it
  DemandOrigin origin;
  TenantSurvey survey;
  std::string why_by_connection;  // empty if each request is balanced
  TenantPlacement placement;
  RequestFloor floor;
  std::optional<int> priority;  // if the tenants' priority classes differ
  Seconds history_s = 0;

  // Under a plan, what a pod uses is the plan's doing. A floor that followed it would sink with
  // each.
  bool keeps_its_floor() const {
    return known != nullptr && (workload->is_changed_by_a_plan() || !survey.busy_pod_cores);
  }
};

void add_tenant(const FoundTenant& tenant, const std::vector<NodeGroup>& groups, SiteDraft& site);

// Where there is no cluster to read.
DraftItem blank_tenant_draft(const FoundTenant& tenant);

}  // namespace edgewise
