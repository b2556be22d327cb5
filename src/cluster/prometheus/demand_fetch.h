#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cluster/prometheus/client.h"
#include "readers/site/demand_fields.h"

namespace edgewise {

// Answers a site's queries, and keeps the answers as files: `demand/`, in the output folder.
class DemandArchive {
 public:
  // With `offline`, an earlier output folder, it answers from those files and asks nobody.
  explicit DemandArchive(std::optional<std::filesystem::path> offline)
      : offline_(std::move(offline)) {}

  DemandReading answer(const std::optional<PrometheusSettings>& settings, const DemandQuery& query);
  // The answer that this query has had. It asks nobody, so threads may share it.
  DemandReading answer_again(const DemandQuery& query) const {
    return answers_.at(query.tenant).reading;
  }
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
