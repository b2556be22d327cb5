#pragma once

#include <optional>
#include <string>
#include <vector>

#include "survey/metrics/demand_search.h"
#include "survey/survey_options.h"
#include "survey/tenant_survey.h"

namespace edgewise {

// A file that needs a key to be read still gets its tenant, and the key is asked for.
DemandOrigin file_origin(const std::filesystem::path& file, const SurveyOptions& options,
                         std::vector<std::string>& warnings);

// Finds a workload's demand: in the file or the query that a flag gives it, or else by a preset.
class DemandFinder {
 public:
  // `prometheus` may be null. Throws InputError if a flag names no one Deployment.
  DemandFinder(const Inventory& inventory, const SurveyOptions& options, Prometheus* prometheus,
               const Lookback& lookback, std::vector<std::string>& warnings);

  std::optional<DemandOrigin> find(const SurveyedWorkload& workload);
  // The presets' series whose requests belong to none of these.
  std::vector<std::string> series_left_out(const Views<SurveyedWorkload>& with_demand);

 private:
  std::optional<DemandOrigin> search_for(const SurveyedWorkload& workload);
  DemandOrigin origin_of_known(const SurveyedWorkload& workload, const KnownTenant& known);
  DemandOrigin query_origin(const std::string& query, std::string how, Seconds history_s) const;
  std::optional<DemandOrigin> try_query(const std::string& query);
  std::optional<DemandOrigin> try_query_for_any(const std::string& query,
                                                const SurveyedWorkload& workload);
  DemandOrigin preset_origin(const DemandSearch::Found& found, const SurveyedWorkload& workload);

  const SurveyOptions* options_;
  Prometheus* prometheus_;
  Lookback lookback_;
  std::vector<std::string>* warnings_;
  std::optional<DemandSearch> search_;
};

}  // namespace edgewise
