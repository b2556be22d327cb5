#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "survey/other_survey.h"

namespace edgewise {

// Warnings of what the cluster has and the site file will not replay.

// One line, however many there are.
std::string listed(std::vector<std::string> names);

// Adds nothing if there are no names.
void warn_of(const std::vector<std::string>& names, std::string_view what,
             std::vector<std::string>& warnings);

void warn_of_no_node(const std::string& name, std::vector<std::string>& warnings);
void warn_of_overhead(const Views<SurveyedWorkload>& without_demand,
                      const std::vector<OtherWorkload>& others, std::vector<std::string>& warnings);
void warn_of_jobs_and_pending_pods(const Inventory& inventory,
                                   const std::vector<OtherWorkload>& others,
                                   std::vector<std::string>& warnings);

}  // namespace edgewise
