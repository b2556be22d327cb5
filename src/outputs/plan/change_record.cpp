#include "outputs/plan/change_record.h"

#include "io/json_text.h"
#include "model/errors.h"
#include "model/hpa_spec.h"

namespace edgewise {
namespace {

constexpr int record_version = 2;

Json millicores_in(const Json& quantity) {
  return quantity.is_string() ? Json(parse_amount(quantity.get<std::string>(), 1e3)) : quantity;
}

Json comparable(const std::string& field, const Json& value) {
  if (value.is_null()) {
    return value;
  }
  if (field == "cpuMetric") {
    const Json& resource = resource_of(value);
    const Json& target = part_of(resource, "target");
    return {part_of(resource, "container"), part_of(target, "averageUtilization"),
            millicores_in(part_of(target, "averageValue"))};
  }
  if (field == "behavior") {
    return {behavior_to_json(behavior_from_json(value)),
            millicores_in(part_of(value, {"scaleUp", "tolerance"})),
            millicores_in(part_of(value, {"scaleDown", "tolerance"}))};
  }
  return field.starts_with(cpu_request_prefix) ? millicores_in(value) : value;
}

bool is_as_written(const std::string& field, const Json& written, const Fields& now) {
  return written == any_value || is_same_value(field, written, part_of(now, field.c_str()));
}

// `kubectl apply` merges a behaviour key by key, so one that its owner has changed may still have
// some of what was written. A default may be the owner's own doing, and stays.
Json behavior_without(const Json& written, const Json& original, Json now) {
  const Json defaults = behavior_to_json(HpaBehavior());
  const Json before = now;
  for (const auto& [direction, rules] : written.items()) {
    for (const auto& [key, value] : rules.items()) {
      const std::initializer_list<const char*> path{direction.c_str(), key.c_str()};
      if (value != part_of(before, path) || value == part_of(defaults, path)) {
        continue;
      }
      if (const Json& own = part_of(original, path); own.is_null()) {
        now[direction].erase(key);
      } else {
        now[direction][key] = own;
      }
    }
  }
  return now;
}

Json record_to_json(const ChangeRecord& record) {
  Json json = {
      {"version", record_version}, {"original", record.original}, {"written", record.written}};
  if (record.stored > 0) {
    json["stored"] = record.stored;
  }
  if (record.is_added) {
    json["added"] = true;
  }
  if (record.is_in_git) {
    json["in_git"] = true;
  }
  if (record.replaces) {
    json["replaces"] = record_to_json(*record.replaces);
  }
  return json;
}

// Version 1 has the whole spec as it was, and does not say what was written.
ChangeRecord record_of_version_1(const Json& json) {
  if (!value_at(json, "spec").is_object()) {
    throw ValueError("spec: it is no object");
  }
  ChangeRecord record{.original = scaling_fields(json["spec"])};
  for (const auto& field : record.original.items()) {
    record.written[field.key()] = any_value;
  }
  return record;
}

ChangeRecord record_from_json(const Json& json) {
  ChangeRecord record = integer_at(json, "version", 1, record_version) == 1
                            ? record_of_version_1(json)
                            : ChangeRecord{value_at(json, "original"), value_at(json, "written")};
  if (!record.original.is_object() || !record.written.is_object()) {
    throw ValueError("its fields are no object");
  }
  record.stored = json.contains("stored") ? number_at(json, "stored", 0, never) : 0;
  record.is_added = part_of(json, "added") == true;
  record.is_in_git = part_of(json, "in_git") == true;
  if (json.contains("replaces")) {
    record.replaces = std::make_shared<const ChangeRecord>(record_from_json(json["replaces"]));
  }
  return record;
}

}  // namespace

Fields ChangeRecord::undone(Fields now) const {
  if (is_added) {
    return now;
  }
  for (const auto& [field, value] : written.items()) {
    if (is_as_written(field, value, now)) {
      now[field] = part_of(original, field.c_str());
    } else if (field == "behavior" && value.is_object() && part_of(now, "behavior").is_object()) {
      now[field] = behavior_without(value, part_of(original, "behavior"), now[field]);
    }
  }
  return now;
}

std::vector<std::string> ChangeRecord::changed_since(const Fields& now) const {
  std::vector<std::string> fields;
  for (const auto& [field, value] : written.items()) {
    if (!is_as_written(field, value, now) &&
        !is_same_value(field, part_of(original, field.c_str()), part_of(now, field.c_str()))) {
      fields.push_back(field);
    }
  }
  return fields;
}

bool is_same_value(const std::string& field, const Json& left, const Json& right) {
  return left == right || comparable(field, left) == comparable(field, right);
}

ChangeRecord record_between(const Fields& original, const Fields& changed) {
  ChangeRecord record;
  for (const auto& [field, value] : changed.items()) {
    if (const Json& before = part_of(original, field.c_str());
        !is_same_value(field, before, value)) {
      record.original[field] = before;
      record.written[field] = value;
    }
  }
  return record;
}

Fields overlaid(Fields fields, const Fields& changes) {
  for (const auto& [field, value] : changes.items()) {
    if (value != any_value) {
      fields[field] = value;
    }
  }
  return fields;
}

// A metric has its details under the name of its type, with a small first letter.
const Json& resource_of(const Json& metric) {
  return part_of(metric, metric.contains("resource") ? "resource" : "containerResource");
}

std::vector<std::size_t> cpu_metric_places(const Json& spec) {
  std::vector<std::size_t> places;
  const Json& metrics = part_of(spec, "metrics");
  for (std::size_t at = 0; metrics.is_array() && at < metrics.size(); ++at) {
    if (part_of(resource_of(metrics[at]), "name") == "cpu") {
      places.push_back(at);
    }
  }
  return places;
}

Fields scaling_fields(const Json& spec) {
  if (!spec.contains("maxReplicas")) {
    return {{"replicas", spec.contains("replicas") ? spec["replicas"] : Json(1)}};
  }
  const std::vector<std::size_t> places = cpu_metric_places(spec);
  return {{"minReplicas", spec.contains("minReplicas") ? spec["minReplicas"] : Json(1)},
          {"maxReplicas", spec["maxReplicas"]},
          {"cpuMetric", places.empty() ? Json() : spec["metrics"][places.front()]},
          {"behavior", part_of(spec, "behavior")}};
}

std::string record_text(const ChangeRecord& record) {
  return record_to_json(record).dump();
}

ChangeRecord record_from_text(const std::string& text) {
  return record_from_json(parse_json(text));
}

}  // namespace edgewise
