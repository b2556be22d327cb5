#pragma once

#include <string>

#include "model/json.h"
#include "model/site.h"
#include "outputs/report/report_page.h"

// A site's workloads in its plan, summary, report and findings. Each adds nothing if it has none.
namespace edgewise {

void add_hosting_to_plan(const Scenario& scenario, Json& plan);
void add_hosting_to_summary(const Scenario& scenario, Json& summary);
void add_hosting_to_report(const Scenario& scenario, ReportPage& page);
std::string hosting_text(const Scenario& scenario);

// Sets aside what the plan reserves on each server, and keeps that server on.
void reserve_planned_hosts(const Json& plan, Site& site);

// The plan's hosts, for the site's servers and workloads by name. Throws ValueError if it leaves a
// workload without a server.
Hosting hosting_from_plan(const Json& plan, const Scenario& scenario);

}  // namespace edgewise
