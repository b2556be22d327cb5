#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/field.h"
#include "model/site.h"
#include "readers/demand/demand_reading.h"

namespace edgewise {

// After a tenant's name, for the query of its replicas. No name has a plus sign.
inline constexpr const char* replica_history_suffix = "+replicas";

struct DemandQuery {
  std::string tenant;
  std::string query;
  Seconds history_s = 14 * day_s;
  std::optional<UnixTime> end;  // now, if not given
  DemandOptions options;
};

// Answers a query. It throws ValueError if that query is at fault.
using DemandFetcher = std::function<DemandReading(const DemandQuery&)>;

// Where a site file's demand is to be found.
struct DemandPlaces {
  std::filesystem::path folder;
  DemandFetcher fetch;
};

// A tenant's `demand`, read or fetched.
struct DemandSource {
  Field field;
  Field origin;  // its `file`, `query` or `rate`
  Series counts;
  double scale = 1;
  bool aligns_start = false;
  bool is_constant = false;  // it has no times of its own
};

std::optional<DemandSource> read_demand_source(const Field& tenant, const DemandPlaces& places,
                                               const std::string& zone,
                                               std::vector<std::string>& warnings);

// A tenant's `replica_history` or another workload's `count`, if the field is there. The counts of
// pods are its rates.
std::optional<Series> read_pod_counts(const Field& owner, const Field& field,
                                      const DemandPlaces& places, const std::string& zone,
                                      bool is_sparse = false);

// Rejects counts that have none of the history's days, and tells whether they have any. If they
// fall short of either end by more than `slack_s`, it warns, and says what stands for the `rest`.
bool check_coverage(const Field& field, const Series& counts, Scenario& scenario,
                    Seconds slack_s = hour_s,
                    std::string_view rest = "its first and last counts stand");

// The keys that say how to read demand. `edgewise demand` has a flag for each.
std::vector<std::string_view> demand_option_keys();
// These two throw ValueError.
Seconds parse_interval(std::string_view text);
void set_demand_option(DemandOptions& options, std::string_view key, std::string_view text);
// Reads those of `keys` that the map has.
DemandOptions read_demand_options(const Field& field, const std::string& zone,
                                  const std::vector<std::string_view>& keys);

}  // namespace edgewise
