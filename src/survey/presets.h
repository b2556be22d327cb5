#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "survey/inventory.h"

namespace edgewise {

// Where a gateway or a mesh counts a Deployment's requests. In `labels`, $namespace, $deployment
// and the like stand for regular expressions.
struct Preset {
  std::string_view name;
  std::string_view arrivals;  // a counter
  std::string_view answers;   // a counter by status
  std::string_view status_label;
  std::string_view histogram;  // of latency
  double histogram_units_a_second = 1;
  std::string_view labels;
};

// A name may have several, for the ways in which its metrics are scraped.
const std::vector<Preset>& all_presets();
std::vector<std::string_view> preset_names();

// A preset's PromQL for one Deployment.
class PresetQueries {
 public:
  PresetQueries(const Preset& preset, const ClusterDeployment& deployment);

  bool applies() const { return applies_; }  // false if it needs a Service and there is none
  std::string arrivals() const;
  std::string lost() const;
  std::string late(const std::string& bucket) const;  // by the bucket's `le`
  std::string latency(const std::string& window = "2m") const;
  std::string buckets(const std::string& window) const;  // the rate up to each `le`

 private:
  std::string rate_of(std::string_view metric, std::string_view suffix,
                      std::string_view more_labels = "", std::string_view window = "2m") const;

  const Preset* preset_;
  std::string labels_;
  bool applies_;
};

// Puts the names themselves for $namespace and $deployment, and for $service its first Service's.
std::string query_for(std::string query, const ClusterDeployment& deployment);

// cAdvisor's series of a Deployment's containers, past pods included. `container` may be empty.
std::string cpu_query(std::string_view kubernetes_namespace, std::string_view deployment,
                      std::string_view container = "");
std::string pods_query(std::string_view kubernetes_namespace, std::string_view deployment);

}  // namespace edgewise
