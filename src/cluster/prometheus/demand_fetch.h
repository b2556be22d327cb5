#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cluster/prometheus/client.h"
#include "readers/site/demand_fields.h"

namespace edgewise {

// The requests in each step of the query's range, from its first sample to its last. Throws
// ValueError if there is none.
DemandReading fetch_demand(Prometheus& prometheus, const DemandQuery& query, UnixTime now);

// Answers a site's queries, and keeps the answers as files: `demand/`, in the output folder.
class DemandArchive {
 public:
  // With `offline`, an earlier output folder, it answers from those files and asks nobody.
  explicit DemandArchive(std::optional<std::filesystem::path> offline)
      : offline_(std::move(offline)) {}

  DemandReading answer(const std::optional<PrometheusSettings>& settings, const DemandQuery& query);
  std::map<std::string, std::string> files() const;

 private:
  struct Answer {
    std::string query;
    DemandReading reading;
  };

  DemandReading saved_answer(const DemandQuery& query) const;

  std::optional<std::filesystem::path> offline_;
  std::optional<Prometheus> prometheus_;
  UnixTime now_ = time_now();  // one for all tenants
  std::map<std::string, Answer> answers_;
};

}  // namespace edgewise
