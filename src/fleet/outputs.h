#pragma once

#include "fleet/sites.h"
#include "model/json.h"
#include "outputs/report/report_page.h"

namespace edgewise {

// A site's row of `fleet.json`. Its `status` is held, missed, failed or pending.
Json pending_row(const FleetSite& site);
Json failed_row(const FleetSite& site, const std::string& error);
Json planned_row(const FleetSite& site, const Json& summary);

Json fleet_to_json(std::vector<Json> rows);
std::string fleet_text(const Json& fleet);
ReportPage fleet_index(const Json& fleet);

}  // namespace edgewise
