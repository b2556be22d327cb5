#pragma once

#include <string>

#include "io/text_table.h"
#include "model/site.h"

// How the servers that host unscaled workloads did on the held-out window. The site has at least
// one.
namespace edgewise {

double held_out_overload(const Scenario& scenario);  // the mean over the hosts
std::string hosting_sentence(const Scenario& scenario);
TextTable hosts_table(const Scenario& scenario);

}  // namespace edgewise
