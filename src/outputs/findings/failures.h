#pragma once

#include <string>

#include "io/text_table.h"
#include "planner/evaluate/failure_drill.h"

namespace edgewise {

std::string longest_outage_text(const FailureCost& failure);  // such as "6.2 min"
std::string failure_sentence(const Scenario& scenario, const FailureCost& failure);
TextTable outages_table(const Site& site, const std::vector<FailureCost>& failures);

}  // namespace edgewise
