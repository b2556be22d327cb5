#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "readers/site/history_fields.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

// Answers a tenant's query from the site's Prometheus, if it names one.
using SiteFetcher =
    std::function<DemandReading(const std::optional<PrometheusSettings>&, const DemandQuery&)>;

// Reads a site file and its demand. Each override is KEY=VALUE, as given to --set. Throws one
// InputError with every fault found.
Scenario read_site_file(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides, const HistoryNeed& need,
                        const SiteFetcher& fetch = {});
// The same for a file that is already loaded.
Scenario read_site_tree(YamlNode loaded, const std::filesystem::path& path,
                        const std::vector<std::string>& overrides, const HistoryNeed& need,
                        const SiteFetcher& fetch);

// The site's settings in the keys and units of its file, without `demand` and `holdout`.
Json site_to_json(const Site& site);
Site site_from_json(const Json& json, const std::filesystem::path& source);  // throws InputError

}  // namespace edgewise
