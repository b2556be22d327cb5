#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "model/json.h"
#include "model/series.h"

namespace edgewise {

// The fields of an HPA or a Deployment that edgewise may change, as an object with the keys
// minReplicas, maxReplicas, cpuMetric, behavior, replicas and cpu/CONTAINER. A field that the
// object lacks is null, or left out.
using Fields = Json;

inline constexpr const char* cpu_request_prefix = "cpu/";

// Where `apply` and `run` keep their records, on the object itself.
inline constexpr const char* applied_annotation = "edgewise/applied";
inline constexpr const char* original_annotation = "edgewise/original";

// As a record's written value: whatever the field has now is edgewise's doing.
inline constexpr const char* any_value = "*";

// What `apply` or `run` has changed in one object.
struct ChangeRecord {
  Fields original = Fields::object();  // these two have the same keys, unless it is added
  Fields written = Fields::object();
  UnixTime stored = 0;
  bool is_added = false;   // the whole object is edgewise's
  bool is_in_git = false;  // it came with the manifests, so only they can take it back
  // Until `apply` has finished: the record to go back to if it fails, which may be empty.
  std::shared_ptr<const ChangeRecord> replaces;

  bool is_empty() const { return written.empty() && !is_added && !replaces; }

  // `now` with the original back in each field that still has what was written.
  Fields undone(Fields now) const;
  // The fields that have neither the original nor the written value: their owner has changed them.
  std::vector<std::string> changed_since(const Fields& now) const;
};

// The API server rewrites quantities and fills in defaults, so values are compared, and not text.
// Throws ValueError.
bool is_same_value(const std::string& field, const Json& left, const Json& right);

// The fields of `changed` that differ from `original`.
ChangeRecord record_between(const Fields& original, const Fields& changed);
Fields overlaid(Fields fields, const Fields& changes);

// The fields in an HPA's spec, or `replicas` for a Deployment's spec.
Fields scaling_fields(const Json& spec);
// The indices of the CPU metrics in an HPA's spec. The first of them is the field `cpuMetric`.
std::vector<std::size_t> cpu_metric_places(const Json& spec);
// The part of such a metric that has its `target` and its `container`.
const Json& resource_of(const Json& metric);

std::string record_text(const ChangeRecord& record);
// Throws ValueError if it is damaged, or from a later release.
ChangeRecord record_from_text(const std::string& text);

}  // namespace edgewise
