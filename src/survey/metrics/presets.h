#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/site.h"

namespace edgewise {

// What the label that tells a preset's series apart has in it.
enum class SeriesName : std::uint8_t {
  workload,
  function,
  revision,
  pod,
  service,
  traefik_service,
  envoy_cluster
};

// Where a gateway or a mesh counts requests.
struct Preset {
  std::string_view name;
  std::string_view arrivals;   // a counter
  std::string_view answers;    // a counter by status
  std::string_view errors;     // the matcher for the answers that were lost
  std::string_view histogram;  // of latency
  double histogram_units_a_second = 1;
  std::string_view matchers;         // that every query has
  std::string_view namespace_label;  // empty if the name has the namespace in it
  std::string_view name_label;
  SeriesName series_name = SeriesName::workload;
  std::string_view
      liveness_metric;  // a metric that is there before the first request; may be empty
  Balancer balancer = Balancer::random;  // the nearest to its default
};

// A name may have several, for its versions and the ways in which its metrics are scraped.
const std::vector<Preset>& all_presets();
std::vector<std::string_view> preset_names();

// The series whose name matches, and the share of their requests that one workload gets.
struct DemandPart {
  std::string pattern;
  double share = 1;
};

// A preset's PromQL for one workload.
class PresetQueries {
 public:
  PresetQueries(const Preset& preset, std::string kubernetes_namespace,
                const std::vector<DemandPart>& parts);

  const Preset& preset() const { return *preset_; }
  bool is_shared() const;  // with another workload

  std::string arrivals() const;
  std::string lost() const;
  std::string late(const std::string& bucket) const;  // by the bucket's `le`
  std::string latency(const std::string& window = "2m") const;
  std::string buckets(const std::string& window = "2m") const;  // the rate up to each `le`

 private:
  template <typename RateOf>
  std::string sum_over_parts(RateOf rate_of_part) const;
  std::string rate_of(std::string_view metric, const std::string& pattern,
                      std::string_view more_matchers = "", std::string_view window = "2m") const;
  std::string histogram(std::string_view suffix) const;

  const Preset* preset_;
  std::string namespace_;
  std::vector<DemandPart> parts_;  // one for each share
  std::string any_part_;
};

}  // namespace edgewise
