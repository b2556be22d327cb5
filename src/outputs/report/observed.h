#pragma once

#include <string>

#include "outputs/report/report_page.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// What production saw, beside the replay of today's settings. Where no tenant has `observed`, or
// those settings were not replayed, these add nothing.

std::string observed_text(const Site& site, const Evaluation& evaluation);
void add_observed(const Site& site, const Evaluation& evaluation, Json& summary);
void add_observed(const Site& site, const Evaluation& evaluation, ReportPage& page);

}  // namespace edgewise
