#include "live/apply/leftover_metadata.h"

#include <fmt/format.h>

#include <set>

#include "cluster/kubernetes/changeable.h"
#include "cluster/kubernetes/conventions.h"

namespace edgewise {
namespace {

void send(Writer& writer, const WriteRequest& request, const std::string& what_stays,
          std::vector<std::string>& warnings) {
  if (const WriteResult result = writer.send_alone(request); !result.ok_or_gone()) {
    warnings.push_back(fmt::format("{}: {}", what_stays, result.message));
  }
}

// While edgewise is a field's manager, its owner's server-side apply of another value is refused.
Json steps_to_disown(const Json& object) {
  const Json& entries = part_of(object, {"metadata", "managedFields"});
  Json steps = Json::array();
  for (std::size_t at = entries.size(); at-- > 0;) {
    if (part_of(entries[at], "manager") == "edgewise") {
      const std::string path = fmt::format("/metadata/managedFields/{}", at);
      steps.push_back({{"op", "test"}, {"path", path + "/manager"}, {"value", "edgewise"}});
      steps.push_back({{"op", "remove"}, {"path", path}});
    }
  }
  return steps;
}

// Kubernetes copies a Deployment's annotations to its ReplicaSets, and a rollback copies them back.
void forget_copied_records(Kubernetes& kubernetes, Writer& writer,
                           const std::set<std::string>& still_recorded,
                           std::vector<std::string>& warnings) {
  const Json gone = {{applied_annotation, nullptr}, {original_annotation, nullptr}};
  for (const Json& set : kubernetes.list_if_allowed("/apis/apps/v1/replicasets").items) {
    const bool has_a_copy = !annotation_of(set, applied_annotation).empty() ||
                            !annotation_of(set, original_annotation).empty();
    const std::string owner = fmt::format("{} {}/{}", deployment_kind, namespace_of(set),
                                          text_of(controller_of(set), {"name"}));
    if (has_a_copy && !still_recorded.contains(owner)) {
      const std::string path = fmt::format("/apis/apps/v1/namespaces/{}/replicasets/{}",
                                           namespace_of(set), name_of(set));
      send(writer, WriteRequest::merge(path, {{"metadata", {{"annotations", gone}}}}),
           fmt::format("ReplicaSet {} keeps a copy of a record", full_name_of(set)), warnings);
    }
  }
}

}  // namespace

void remove_leftover_metadata(Kubernetes& kubernetes, Writer& writer,
                              std::vector<std::string>& warnings) {
  std::set<std::string> still_recorded;
  for (const char* kind : {deployment_kind, hpa_kind}) {
    for (const Json& object : kubernetes.list(collection_path(kind, ""))) {
      const Changeable changeable = changeable_from(object, kind);
      if (!changeable.records.empty()) {
        still_recorded.insert(changeable.title());
      } else if (Json steps = steps_to_disown(object); !steps.empty()) {
        send(writer, WriteRequest::patch(changeable.path(), std::move(steps)),
             changeable.title() + " keeps edgewise among its field managers", warnings);
      }
    }
  }
  forget_copied_records(kubernetes, writer, still_recorded, warnings);
}

}  // namespace edgewise
