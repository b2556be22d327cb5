#include "live/scalable.h"

#include <fmt/format.h>

#include <cmath>

#include "cluster/prometheus.h"
#include "model/hpa_spec.h"

namespace edgewise {
namespace {

constexpr int original_version = 1;

// An object holds its metric under the name of its type, with a small first letter.
const char* resource_key_of(const Json& metric) {
  return metric.contains("resource") ? "resource" : "containerResource";
}

std::optional<std::size_t> place_of_cpu_metric(const Json& spec) {
  const Json& metrics = part_of(spec, "metrics");
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    if (text_of(metrics[at], {resource_key_of(metrics[at]), "name"}) == "cpu") {
      return at;
    }
  }
  return std::nullopt;
}

ScaleSetting setting_in(const Json& spec) {
  if (!spec.contains("maxReplicas")) {
    const int replicas = spec.value("replicas", 0);
    return {replicas, replicas};
  }
  ScaleSetting setting{spec.value("minReplicas", 1), spec.value("maxReplicas", 1)};
  if (const auto at = place_of_cpu_metric(spec)) {
    setting.cpu_metric = normal_cpu_metric(spec["metrics"][*at]);
  }
  if (spec.contains("behavior")) {
    Json behavior = spec["behavior"];
    for (Json& rules : behavior) {
      rules.erase("tolerance");  // which no plan sets
    }
    setting.behavior = behavior_to_json(behavior_from_json(behavior));
  }
  return setting;
}

Scalable scalable_from(const Json& object, const char* kind,
                       std::initializer_list<const char*> keys) {
  Scalable scalable{.subject = {kind, namespace_of(object), name_of(object),
                                text_of(object, {"metadata", "uid"})},
                    .spec = Json::object(),
                    .is_paused = is_paused(object)};
  for (const char* key : keys) {
    if (const Json& value = part_of(object, {"spec", key}); !value.is_null()) {
      scalable.spec[key] = value;
    }
  }
  scalable.setting = setting_in(scalable.spec);
  const std::string stored = text_of(object, {"metadata", "annotations", original_annotation});
  if (!stored.empty()) {
    // One that cannot be read must be neither overwritten nor put back.
    const Json original = Json::parse(stored, nullptr, false);
    if (part_of(original, "version") == original_version && part_of(original, "spec").is_object()) {
      scalable.original = original["spec"];
      scalable.original_stored = original.value("stored", 0.0);
    } else {
      scalable.is_paused = true;
    }
  }
  return scalable;
}

std::string path_of(const Scalable& scalable) {
  const auto& [kind, kubernetes_namespace, name, uid] = scalable.subject;
  return scalable.is_hpa()
             ? fmt::format("/apis/autoscaling/v2/namespaces/{}/horizontalpodautoscalers/{}",
                           kubernetes_namespace, name)
             : fmt::format("/apis/apps/v1/namespaces/{}/deployments/{}", kubernetes_namespace,
                           name);
}

Json patch_step(const char* operation, const std::string& path, const Json& value) {
  return {{"op", operation}, {"path", path}, {"value", value}};
}

// Only the CPU metric is touched: a merge patch would replace them all.
Json hpa_patch(const Scalable& hpa, const ScaleSetting& setting) {
  Json steps = Json::array({patch_step("add", "/spec/minReplicas", setting.least),
                            patch_step("add", "/spec/maxReplicas", setting.most)});
  if (setting.behavior != hpa.setting.behavior) {
    steps.push_back(patch_step("add", "/spec/behavior", setting.behavior));
  }
  if (setting.cpu_metric == hpa.setting.cpu_metric || setting.cpu_metric.is_null()) {
    return steps;
  }
  if (const auto at = place_of_cpu_metric(hpa.spec)) {
    const std::string path = fmt::format("/spec/metrics/{}", *at);
    steps.push_back(patch_step("test", path, hpa.spec["metrics"][*at]));
    steps.push_back(patch_step("replace", path, setting.cpu_metric));
  } else {
    steps.push_back(patch_step("add", "/spec/metrics/-", setting.cpu_metric));
  }
  return steps;
}

}  // namespace

ScaleSetting Scalable::original_setting() const {
  return original.is_null() ? setting : setting_in(original);
}

// The server writes 1000m as 1, and its keys in an order of its own.
Json normal_cpu_metric(const Json& metric) {
  const char* key = resource_key_of(metric);
  const Json& given = metric.at(key).at("target");
  Json resource = {{"name", "cpu"}, {"target", {{"type", given.at("type")}}}};
  if (const auto average = amount_of(given, "averageValue", 1e3)) {
    resource["target"]["averageValue"] = fmt::format("{}m", *average);
  } else {
    resource["target"]["averageUtilization"] = part_of(given, "averageUtilization");
  }
  if (metric[key].contains("container")) {
    resource["container"] = metric[key]["container"];
  }
  return {{"type", metric.at("type")}, {key, resource}};
}

LiveDeployment live_deployment_from(const Json& object) {
  LiveDeployment deployment{
      .scalable = scalable_from(object, "Deployment", {"replicas"}),
      .may_run_twice = text_of(object, {"spec", "strategy", "type"}) != "Recreate"};
  deployment.scalable.deployment = namespace_of(object) + '/' + name_of(object);
  const Json& pod = part_of(object, {"spec", "template", "spec"});
  for (const ClusterContainer& container : containers_of(pod)) {
    deployment.cpu_request += container.cpu_request.value_or(0);
  }
  for (const Json& volume : part_of(pod, "volumes")) {
    deployment.may_run_twice &= !volume.contains("persistentVolumeClaim");
  }
  return deployment;
}

Scalable scalable_hpa_from(const Json& object) {
  Scalable hpa = scalable_from(object, "HorizontalPodAutoscaler",
                               {"minReplicas", "maxReplicas", "metrics", "behavior"});
  if (const Json& target = part_of(object, {"spec", "scaleTargetRef"});
      text_of(target, {"kind"}) == "Deployment") {
    hpa.deployment = namespace_of(object) + '/' + text_of(target, {"name"});
  }
  return hpa;
}

Writer::Result write_setting(Writer& writer, const Scalable& scalable,
                             const ScaleSetting& setting) {
  const std::string path = path_of(scalable);
  if (scalable.original.is_null()) {
    const Json original = {
        {"version", original_version}, {"stored", std::floor(time_now())}, {"spec", scalable.spec}};
    if (Writer::Result stored = writer.merge(
            path, {{"metadata", {{"annotations", {{original_annotation, original.dump()}}}}}});
        !stored.ok()) {
      return stored;
    }
  }
  return scalable.is_hpa()
             ? writer.patch(path, hpa_patch(scalable, setting))
             : writer.merge(path + "/scale", {{"spec", {{"replicas", setting.least}}}});
}

Writer::Result forget_original(Writer& writer, const Scalable& scalable) {
  return writer.merge(path_of(scalable),
                      {{"metadata", {{"annotations", {{original_annotation, nullptr}}}}}});
}

Writer::Result restore_original(Writer& writer, const Scalable& scalable) {
  Json steps =
      Json::array({{{"op", "remove"}, {"path", "/metadata/annotations/edgewise~1original"}}});
  for (const char* key : {"replicas", "minReplicas", "maxReplicas", "metrics", "behavior"}) {
    if (scalable.spec.contains(key) || scalable.original.contains(key)) {
      steps.push_back(
          patch_step("add", fmt::format("/spec/{}", key), part_of(scalable.original, key)));
    }
  }
  return writer.patch(path_of(scalable), steps);
}

}  // namespace edgewise
