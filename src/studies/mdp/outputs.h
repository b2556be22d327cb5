#pragma once

#include <string>
#include <vector>

#include "mdp/study.h"
#include "outputs/command_outputs.h"
#include "outputs/report/report_page.h"

// What `mdp` prints and writes.
namespace edgewise::mdp {

// Its files are report.html, and a CSV file for each policy that `results` has kept.
CommandOutputs mdp_outputs(const Results& results, const std::string& model_name);

Json mdp_json(const Results& results);
std::string mdp_text(const Results& results);

// Each method's best result, the winner first. Results that meet the requirements come first, by
// servers and then by energy. The others follow, by how far they miss.
std::vector<const Result*> ranked_methods(const Results& results);
bool are_tied(const Result& a, const Result& b);
std::string mdp_verdict(const Results& results);
Answers mdp_answers(const Results& results);

// The terminal and the report share these tables.
TextTable cost_table(const Results& results);
TextTable tenant_table(const Results& results);
TextTable simulation_table(const Results& results);  // no rows if nothing was simulated

// A sentence for each result that has no policy, is not exact, or did not converge.
std::vector<std::string> mdp_remarks(const Results& results);

// Tables of one tenant each: `tenant,queue,servers,next_servers,probability`. A joint table has a
// row for each state, with a queue, servers and next_servers column for every tenant.
std::string policy_csv(const Policy& policy);

// The servers that each of the first `most` tenants is given. A tenant's own table is shown whole.
// A joint table is cut along two queues, at the allocation nearest to the mean one.
std::vector<HeatMap> policy_maps(const Outcome& outcome, std::size_t most);

}  // namespace edgewise::mdp
