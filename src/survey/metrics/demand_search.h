#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "survey/metrics/measured_use.h"
#include "survey/objects/routes.h"

namespace edgewise {

// Finds workloads' requests among the series of gateways and meshes, and gives each request to one
// workload only.
class DemandSearch {
 public:
  // `presets` has the names to try; empty for all.
  DemandSearch(Prometheus& prometheus, const Inventory& inventory, std::vector<std::string> presets,
               const Lookback& lookback, const Holdout& holdout);

  struct Found {
    PresetQueries queries;
    // If the workload is younger than the gateway's other series: since when it has had any.
    std::optional<UnixTime> since;
  };
  std::optional<Found> find(const SurveyedWorkload& workload);

  // Of the requests to a Service in its namespace, the share that its pods get.
  double share_of(const SurveyedWorkload& workload, const std::string& service);

  // Names each series with requests that belongs to none of the workloads.
  std::vector<std::string> series_left_out(const Views<SurveyedWorkload>& tenants);

 private:
  struct CountedSeries {
    std::string kubernetes_namespace;
    std::string name;
    UnixTime first = 0;
    bool has_requests = false;
  };

  const std::vector<CountedSeries>& series_of(const Preset& preset);
  std::vector<DemandPart> parts_of(const SurveyedWorkload& workload, SeriesName series_name);
  Views<CountedSeries> matches(const Preset& preset, const SurveyedWorkload& workload);
  double mean_pods(const SurveyedWorkload& workload);
  UnixTime has_run_since(const SurveyedWorkload& workload, UnixTime first_request);

  Prometheus* prometheus_;
  const Inventory* inventory_;
  Views<Preset> presets_;
  Lookback lookback_;
  Holdout holdout_;
  std::vector<Route> routes_;
  std::map<const Preset*, std::vector<CountedSeries>> series_;
  std::map<const SurveyedWorkload*, double> pods_seen_;
};

// Puts the names themselves for $namespace and $deployment, and for $service its first Service's.
std::string query_for(std::string query, const SurveyedWorkload& workload);

}  // namespace edgewise
