#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/prometheus/client.h"

namespace edgewise {

// What `edgewise init` is told. Tenants go by DEPLOYMENT or NAMESPACE/DEPLOYMENT.
struct SurveyOptions {
  std::filesystem::path folder;  // where the site file will be
  std::string zone = "UTC";
  std::optional<PrometheusSettings> prometheus;
  Seconds history_s = 14 * day_s;
  std::vector<std::string> namespaces;         // in which to look for tenants; empty for all
  std::vector<std::string> presets;            // to try; empty for all
  std::map<std::string, std::string> queries;  // by tenant; `*` for any that has data
  std::map<std::string, std::filesystem::path> files;
  std::string power_query;
};

}  // namespace edgewise
