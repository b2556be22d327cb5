#pragma once

#include <string>
#include <vector>

#include "model/json.h"
#include "model/site.h"

// The `workloads` of plan.json: which server hosts each workload that is not scaled.
namespace edgewise {

std::vector<std::string> hosted_names(const Scenario& scenario, const Host& host);
Json hosting_json(const Scenario& scenario);

// Sets aside what the plan reserves on each server, and keeps that server on.
void reserve_planned_hosts(const Json& plan, Site& site);

// The plan's hosts, for the site's servers and workloads by name. Throws ValueError if it leaves a
// workload without a server.
Hosting hosting_from_plan(const Json& plan, const Scenario& scenario);

}  // namespace edgewise
