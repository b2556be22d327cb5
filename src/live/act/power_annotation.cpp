#include "live/act/power_annotation.h"

#include "cluster/kubernetes/wake_test_record.h"
#include "io/json_text.h"
#include "model/errors.h"
#include "model/site.h"

namespace edgewise {
namespace {

constexpr int power_mark_version = 1;
// edgewise gives the label this value, and removes the label only if it still has it.
constexpr const char* own_label_value = "edgewise";

// A time that was never reached is stored as zero.
Json annotation_for(const PowerMark& mark, UnixTime origin) {
  const auto stamp = [&](Seconds time) { return std::max(0.0, origin + time); };
  Json json = {{"version", power_mark_version},
               {"stage", mark.stage_name()},
               {"since", stamp(mark.since)},
               {"failures", mark.failures},
               {"retry_at", stamp(mark.retry_at)},
               {"stopped_at", stamp(mark.stopped_at)},
               {"repeated_at", stamp(mark.repeated_at)},
               {"was_ready", mark.was_ready},
               {"replicas", Json::object()},
               {"raised_to", Json::object()}};
  for (const auto& [workload, surge] : mark.surges) {
    json["replicas"][workload] = surge.replicas;
    json["raised_to"][workload] = surge.raised_to;
  }
  return json;
}

}  // namespace

// The first release stored neither `stopped_at`, `repeated_at` nor `raised_to`.
std::optional<PowerMark> power_mark_of(const ClusterNode& node, UnixTime origin) try {
  if (node.power_mark.empty()) {
    return PowerMark{.wake = wake_test_of(node)};
  }
  const Json json = parse_json(node.power_mark);
  integer_at(json, "version", 1, power_mark_version);
  const auto time_at = [&](const char* key) {
    const UnixTime time = number_at(json, key, 0, never);
    return time == 0 ? -never : time - origin;
  };
  PowerMark mark{.stage = static_cast<PowerMark::Stage>(choice_at(json, "stage", stage_names())),
                 .since = time_at("since"),
                 .failures = integer_at(json, "failures", 0, 1'000'000),
                 .retry_at = time_at("retry_at"),
                 .stopped_at = time_at(json.contains("stopped_at") ? "stopped_at" : "since"),
                 .repeated_at = json.contains("repeated_at") ? time_at("repeated_at") : -never,
                 .was_ready = part_of(json, "was_ready") == true,
                 .wake = wake_test_of(node)};
  const Json& replicas = value_at(json, "replicas");
  for (auto entry = replicas.begin(); replicas.is_object() && entry != replicas.end(); ++entry) {
    const char* workload = entry.key().c_str();
    const int count = integer_at(replicas, workload, 0, most_replicas);
    mark.surges[workload] = {count, json.contains("raised_to")
                                        ? integer_at(json["raised_to"], workload, 0, most_replicas)
                                        : 2 * count};
  }
  return mark;
} catch (const ValueError&) {
  return std::nullopt;
}

WriteResult write_power_mark(Writer& writer, const ClusterNode& node, const PowerMark& mark,
                             UnixTime origin) {
  const Json annotation = mark.is_blank() ? Json() : Json(annotation_for(mark, origin).dump());
  Json patch = {{"metadata",
                 {{"resourceVersion", node.resource_version},
                  {"annotations", {{power_annotation, annotation}}}}}};
  if (mark.keeps_cordoned() || power_mark_of(node).value_or(mark).keeps_cordoned()) {
    patch["spec"] = {{"unschedulable", mark.keeps_cordoned()}};
  }
  if (!is_vouched_for(node) && mark.wake != wake_test_of(node)) {
    patch["metadata"]["annotations"][wake_test_annotation] = wake_test_record(mark.wake);
  }
  const Json& label = part_of(node.labels, undisrupted_label);
  if (mark.is_switched() ? label.is_null() : label == own_label_value) {
    patch["metadata"]["labels"][undisrupted_label] =
        mark.is_switched() ? Json(own_label_value) : Json();
  }
  return writer.send(WriteRequest::merge("/api/v1/nodes/" + node.name, patch));
}

// As the kubelet does, so that `kubectl describe` shows its Events.
Subject subject_of_node(const std::string& name) {
  return {.kind = "Node", .name = name, .uid = name};
}

}  // namespace edgewise
