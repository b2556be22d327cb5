#pragma once

#include "outputs/report/report_page.h"
#include "planner/evaluate/autocorrelation.h"

namespace edgewise {

Json autocorrelation_to_json(const Autocorrelation& autocorrelation);

// Each tenant's, on the fitted window.
Json autocorrelations_to_json(const Scenario& scenario);
ReportSection autocorrelation_section(const Scenario& scenario);

}  // namespace edgewise
