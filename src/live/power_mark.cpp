#include "live/power_mark.h"

#include <fmt/format.h>

#include <cmath>

#include "cluster/subprocess.h"
#include "formats/json_text.h"
#include "model/errors.h"
#include "model/site.h"

namespace edgewise {
namespace {

constexpr int power_mark_version = 1;

std::vector<std::string_view> stage_names() {
  return {"on", "draining", "off", "booting", "lost", "still-on"};
}

}  // namespace

std::string_view PowerMark::stage_name() const {
  return stage_names()[static_cast<std::size_t>(stage)];
}

PowerMark PowerMark::failed_into(Stage next, UnixTime now) const {
  return {next, now, failures + 1, now + std::min(5 * minute_s * std::exp2(failures), 8 * hour_s)};
}

std::optional<PowerMark> power_mark_of(const ClusterNode& node) try {
  if (node.power_mark.empty()) {
    return PowerMark{};
  }
  const Json json = parse_json(node.power_mark);
  integer_at(json, "version", 1, power_mark_version);
  PowerMark mark{.stage = static_cast<PowerMark::Stage>(choice_at(json, "stage", stage_names())),
                 .since = number_at(json, "since", 0, never),
                 .failures = integer_at(json, "failures", 0, 1'000'000),
                 .retry_at = number_at(json, "retry_at", 0, never),
                 .was_ready = part_of(json, "was_ready") == true};
  const Json& replicas = value_at(json, "replicas");
  for (auto entry = replicas.begin(); replicas.is_object() && entry != replicas.end(); ++entry) {
    mark.replicas[entry.key()] = integer_at(replicas, entry.key().c_str(), 0, most_replicas);
  }
  return mark;
} catch (const ValueError&) {
  return std::nullopt;
}

Writer::Result write_power_mark(Writer& writer, const ClusterNode& node, const PowerMark& mark) {
  const Json json = {{"version", power_mark_version}, {"stage", mark.stage_name()},
                     {"since", mark.since},           {"failures", mark.failures},
                     {"retry_at", mark.retry_at},     {"was_ready", mark.was_ready},
                     {"replicas", mark.replicas}};
  const bool says_nothing = mark.stage == PowerMark::Stage::on && mark.retry_at == 0;
  Json patch = {
      {"metadata",
       {{"resourceVersion", node.resource_version},
        {"annotations", {{power_annotation, says_nothing ? Json() : Json(json.dump())}}}}}};
  if (mark.keeps_cordoned() || power_mark_of(node).value_or(mark).keeps_cordoned()) {
    patch["spec"] = {{"unschedulable", mark.keeps_cordoned()}};
  }
  return writer.merge("/api/v1/nodes/" + node.name, patch);
}

// As the kubelet does, so that `kubectl describe` shows its Events.
Subject subject_of_node(const std::string& name) {
  return {.kind = "Node", .name = name, .uid = name};
}

std::optional<std::string> call_power_hook(const LiveOptions& options, const char* action,
                                           const std::string& node) try {
  output_of({options.power_hook, action, node}, {}, options.hook_timeout_s);
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return fmt::format("the hook's `{}` failed: {}", action, error.what());
}

}  // namespace edgewise
