#pragma once

#include <string>
#include <vector>

#include "io/text_table.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// An evaluation in words and tables, the same in the terminal and in the report.

std::string describe_window(const History& history, const Window& window);
std::string slos_held(const Score& score);  // such as "5 of 6"
TextTable results_table(const Evaluation& evaluation);
TextTable tenants_table(const Site& site, const Result& result);

std::string verdict_sentence(const Site& site, const Evaluation& evaluation);
// The cause of each miss, the spread over seeds, and what --size found.
std::vector<std::string> remarks(const Scenario& scenario, const Evaluation& evaluation);

// For the terminal: the tables, the verdict and the remarks.
std::string findings_text(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
