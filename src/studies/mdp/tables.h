#pragma once

#include <string>
#include <vector>

#include "io/text_table.h"
#include "mdp/study.h"

// The results of `mdp` for people, in the terminal and in the report.
namespace edgewise {

TextTable mdp_cost_table(const mdp::Results& results);
TextTable mdp_tenant_table(const mdp::Results& results);
TextTable mdp_simulation_table(const mdp::Results& results);  // no rows if nothing was simulated

// A sentence for each result that has no policy, is not exact, or did not converge.
std::vector<std::string> mdp_remarks(const mdp::Results& results);

std::string mdp_text(const mdp::Results& results);

}  // namespace edgewise
