#pragma once

#include "survey/draft/site_draft.h"
#include "survey/objects/inventory.h"
#include "survey/survey_options.h"

namespace edgewise {

// A Deployment is a tenant if its demand is found. Both throw InputError if there is no tenant.
SiteDraft draft_from_cluster(Inventory inventory, const SurveyOptions& options);
SiteDraft draft_from_files(const SurveyOptions& options);

}  // namespace edgewise
