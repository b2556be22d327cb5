#pragma once

#include <vector>

#include "survey/draft/tenant_drafts.h"
#include "survey/other_survey.h"
#include "survey/survey_options.h"

namespace edgewise {

// A name that two workloads share is prefixed with the namespace. If names are still equal once cut
// to length, they are numbered. Tenants choose first. What the file has keeps its name.
void give_names(std::vector<FoundTenant>& tenants, std::vector<OtherWorkload>& others,
                const KnownSite& known);

void rank_by_priority_class(std::vector<FoundTenant>& tenants);

}  // namespace edgewise
