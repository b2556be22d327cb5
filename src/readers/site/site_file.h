#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "readers/site/history_fields.h"
#include "readers/site/holdout.h"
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

// What a site file says without its demand, of which nothing is read or asked for.
struct SiteSettings {
  Site site;
  std::optional<PrometheusSettings> prometheus;
  Holdout holdout;
};
SiteSettings read_site_settings(const YamlNode& tree, const std::filesystem::path& path);

YamlNode yaml_tree_of(const Json& json);  // all on line 1

// The site's settings in the keys and units of its file, without `demand` and `holdout`.
Json site_to_json(const Site& site);
Site site_from_json(const Json& json, const std::filesystem::path& source);  // throws InputError

}  // namespace edgewise
