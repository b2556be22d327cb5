#pragma once

#include <optional>

#include "outputs/findings/site_changes.h"
#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// A section of the report of `plan` and `replay`, or nothing where it does not apply. Each is a
// file in sections/, and has a line in the list in site_report.cpp.
using SiteSection = std::optional<ReportSection>(const Scenario&, const Evaluation&);

// The sections of remedies and of advice are alike.
std::optional<ReportSection> section_of_site_changes(const std::optional<ChangesInWords>& words);

// The report of `train` has this section too.
ReportSection autocorrelation_of_demand(const Scenario& scenario);

}  // namespace edgewise
