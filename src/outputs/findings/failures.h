#pragma once

#include <string>
#include <vector>

#include "io/text_table.h"
#include "planner/evaluate/failure_drill.h"

namespace edgewise {

std::string longest_outage_text(const FailureCost& failure);  // such as "for 6.2 min"
// Without one that is of the same minute and server as the one before it.
std::vector<FailureCost> distinct_failures(std::vector<FailureCost> failures);
std::string failure_sentence(const Scenario& scenario, const FailureCost& failure);
TextTable outages_table(const Site& site, const std::vector<FailureCost>& failures);

}  // namespace edgewise
