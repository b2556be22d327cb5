#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/prometheus/client.h"
#include "readers/site/holdout.h"

namespace edgewise {

// What `init` is told that the site file's keys do not show, and that an update must repeat.
struct SurveyChoices {
  Seconds history_s = 14 * day_s;
  std::vector<std::string> namespaces;  // in which to look for tenants; empty for all
  std::vector<std::string> presets;     // to try; empty for all
  std::string any_query;                // in place of the presets, for any tenant that has data
  std::string power_preset;             // empty to try all
};

// A tenant of the file that is being updated. It stays one even if no demand is found.
struct KnownTenant {
  std::string name;
  Seconds slo_s = 0;
  std::optional<double> idle_cores;
  // Where the operator has said that its demand is. An empty query is one that gives no rate.
  std::optional<std::string> own_query;
  bool has_preset = false;  // for its latency, beside that query
  std::filesystem::path file;
  std::optional<Seconds> history_s;
  std::optional<UnixTime> end;
};

// The file that is being updated. Workloads go by NAMESPACE/NAME, or NAMESPACE/CronJob/NAME.
struct KnownSite {
  std::map<std::string, KnownTenant> tenants;
  std::map<std::string, std::string> others;  // each one's name in `other_pods`
  std::set<std::string> other_names;          // all that are there
  std::set<std::string> no_tenants;           // as the operator has decided
  std::set<std::string> no_others;

  const KnownTenant* tenant(const std::string& id) const {
    const auto found = tenants.find(id);
    return found == tenants.end() ? nullptr : &found->second;
  }
};

// What `edgewise init` is told. In flags, tenants go by DEPLOYMENT or NAMESPACE/DEPLOYMENT.
struct SurveyOptions {
  std::filesystem::path folder;  // where the site file will be
  std::string zone = "UTC";
  std::optional<PrometheusSettings> prometheus;
  Holdout holdout;
  SurveyChoices choices;
  std::map<std::string, std::string> queries;  // by tenant
  std::map<std::string, std::filesystem::path> files;
  std::string power_query;
  KnownSite known;
};

}  // namespace edgewise
