#include "cluster/kubernetes/changeable.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "cluster/kubernetes/core_objects.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr const char* end_of_metrics = "/spec/metrics/-";

bool has_manager(const Json& object, std::string_view prefix) {
  return std::ranges::any_of(
      part_of(object, {"metadata", "managedFields"}),
      [&](const Json& entry) { return text_of(entry, {"manager"}).starts_with(prefix); });
}

// Argo CD's older label, app.kubernetes.io/instance, is not used, as most Helm charts set it too.
std::string git_tool_of(const Json& object) {
  if (!annotation_of(object, "argocd.argoproj.io/tracking-id").empty() ||
      !label_of(object, "argocd.argoproj.io/instance").empty() || has_manager(object, "argocd")) {
    return "Argo CD";
  }
  if (!label_of(object, "kustomize.toolkit.fluxcd.io/name").empty() ||
      !label_of(object, "helm.toolkit.fluxcd.io/name").empty() ||
      has_manager(object, "kustomize-controller")) {
    return "Flux";
  }
  return has_manager(object, "fleetagent") ? "Fleet" : "";
}

void read_fields(const Json& spec, Changeable& changeable) {
  if (changeable.is_hpa()) {
    value_at(spec, "maxReplicas");
  }
  changeable.fields = scaling_fields(spec);
  for (const auto& field : changeable.fields.items()) {
    changeable.pointers[field.key()] = "/spec/" + field.key();
  }
  if (changeable.is_hpa()) {
    const std::vector<std::size_t> places = cpu_metric_places(spec);
    changeable.has_several_metrics = part_of(spec, "metrics").size() > 1;
    changeable.pointers["cpuMetric"] =
        places.empty() ? end_of_metrics : fmt::format("/spec/metrics/{}", places.front());
  }
  std::size_t at = 0;
  for (const Json& container : part_of(spec, {"template", "spec", "containers"})) {
    if (const Json& cpu = part_of(container, {"resources", "requests", "cpu"}); !cpu.is_null()) {
      const std::string field = cpu_request_prefix + text_of(container, {"name"});
      changeable.fields[field] = cpu;
      changeable.pointers[field] =
          fmt::format("/spec/template/spec/containers/{}/resources/requests/cpu", at);
    }
    ++at;
  }
}

ChangeRecord read_record(const Json& records, const char* annotation) try {
  return records.contains(annotation) ? record_from_text(text_of(records, {annotation}))
                                      : ChangeRecord();
} catch (const ValueError& error) {
  throw ValueError(fmt::format("its annotation {} is damaged or from a later release: {}",
                               annotation, error.what()));
}

// Throws if a field has a value of the wrong form, so that later code need not check.
void check_fields(const Fields& fields) {
  for (const auto& [field, value] : fields.items()) {
    if (field.ends_with("eplicas") && !field.starts_with(cpu_request_prefix)) {
      integer_at(fields, field.c_str(), 0, std::numeric_limits<int>::max());
    } else {
      is_same_value(field, value, Json());
    }
  }
}

void add_replacement(const std::string& pointer, const Json& before, const Json& after,
                     Json& steps) {
  if (!before.is_null()) {
    steps.push_back({{"op", "test"}, {"path", pointer}, {"value", before}});
  }
  if (after.is_null()) {
    steps.push_back({{"op", "remove"}, {"path", pointer}});
  } else {
    steps.push_back(
        {{"op", before.is_null() ? "add" : "replace"}, {"path", pointer}, {"value", after}});
  }
}

}  // namespace

std::string collection_path(const std::string& kind, const std::string& kubernetes_namespace) {
  const std::string scope =
      kubernetes_namespace.empty() ? "" : "/namespaces/" + kubernetes_namespace;
  return kind == hpa_kind ? fmt::format("/apis/autoscaling/v2{}/horizontalpodautoscalers", scope)
                          : fmt::format("/apis/apps/v1{}/deployments", scope);
}

std::string Changeable::path() const {
  return collection_path(kind, kubernetes_namespace) + '/' + name;
}

std::vector<std::string> Changeable::edits_since_apply() const {
  std::vector<std::string> edits = by_apply.changed_since(without_run());
  if (by_apply.is_added && has_several_metrics) {
    edits.emplace_back("metrics");
  }
  return edits;
}

Json Changeable::patch_to(const Fields& target, const ChangeRecord& applied,
                          const ChangeRecord& run) const {
  Json steps = Json::array();
  const ChangeRecord changes = record_between(fields, target);
  for (const auto& [field, value] : changes.written.items()) {
    const std::string& pointer = pointers.at(field);
    if (field.starts_with(cpu_request_prefix)) {
      // A patch finds a container by its place, so it makes sure of the name.
      steps.push_back({{"op", "test"},
                       {"path", pointer.substr(0, pointer.find("resources")) + "name"},
                       {"value", field.substr(std::strlen(cpu_request_prefix))}});
    }
    add_replacement(pointer, changes.original[field], value, steps);
  }
  bool has_annotations = !records.is_null();
  for (const auto& [annotation, now, wanted] : {std::tuple{applied_annotation, &by_apply, &applied},
                                                {original_annotation, &by_run, &run}}) {
    const Json& before = part_of(records, annotation);
    if (record_text(*now) == record_text(*wanted) && before.is_null() == wanted->is_empty()) {
      continue;
    }
    if (!std::exchange(has_annotations, true)) {
      // The empty map would replace any that someone has added since.
      steps.push_back({{"op", "test"}, {"path", "/metadata/annotations"}, {"value", nullptr}});
      steps.push_back(
          {{"op", "add"}, {"path", "/metadata/annotations"}, {"value", Json::object()}});
    }
    add_replacement(
        "/metadata/annotations/" + boost::replace_all_copy(std::string(annotation), "/", "~1"),
        before, wanted->is_empty() ? Json() : Json(record_text(*wanted)), steps);
  }
  return steps;
}

Changeable changeable_from(const Json& object, const char* kind) {
  Changeable changeable{.kind = kind,
                        .kubernetes_namespace = namespace_of(object),
                        .name = name_of(object),
                        .uid = text_of(object, {"metadata", "uid"}),
                        .resource_version = text_of(object, {"metadata", "resourceVersion"}),
                        .controller = text_of(controller_of(object), {"kind"}),
                        .git_tool = git_tool_of(object),
                        .is_paused = is_paused(object)};
  if (const Json& annotations = part_of(object, {"metadata", "annotations"});
      !annotations.empty()) {
    changeable.records = Json::object();
    for (const char* annotation : {applied_annotation, original_annotation}) {
      if (annotations.contains(annotation)) {
        changeable.records[annotation] = annotations[annotation];
      }
    }
  }
  try {
    read_fields(part_of(object, "spec"), changeable);
    changeable.by_apply = read_record(changeable.records, applied_annotation);
    changeable.by_run = read_record(changeable.records, original_annotation);
    for (const Fields& layer :
         {changeable.fields, changeable.without_run(), changeable.original()}) {
      check_fields(layer);
    }
  } catch (const std::exception& error) {
    changeable.fault = why_not_understood(error);
    changeable.fields =
        scaling_fields(changeable.is_hpa() ? Json{{"maxReplicas", most_replicas}} : Json());
    changeable.by_apply = changeable.by_run = {};
  }
  return changeable;
}

ChangeRecord with_count(ChangeRecord record, const Json& original, const Json& written) {
  record.original["replicas"] = original;
  record.written["replicas"] = written;
  return record;
}

bool has_utilisation_target(const Fields& hpa) {
  return part_of(resource_of(part_of(hpa, "cpuMetric")), "target").contains("averageUtilization");
}

ContainerRequests cpu_requests_in(const Fields& fields) {
  ContainerRequests requests;
  for (const auto& [field, value] : fields.items()) {
    if (field.starts_with(cpu_request_prefix) && !value.is_null()) {
      requests[field.substr(std::strlen(cpu_request_prefix))] =
          *amount_of(fields, field.c_str(), 1e3);
    }
  }
  return requests;
}

}  // namespace edgewise
