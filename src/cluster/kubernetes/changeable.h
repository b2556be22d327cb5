#pragma once

#include <map>
#include <string>

#include "model/site.h"
#include "outputs/plan/change_record.h"

namespace edgewise {

inline constexpr const char* deployment_kind = "Deployment";
inline constexpr const char* hpa_kind = "HorizontalPodAutoscaler";

// The fields of an HPA or a Deployment that edgewise may change. `by_apply` records what `apply`
// changed in the operator's settings, and `by_run` what `run` has changed after that.
struct Changeable {
  std::string kind;
  std::string kubernetes_namespace;
  std::string name;
  std::string uid;
  std::string resource_version;
  Fields fields;
  bool has_several_metrics = false;
  ChangeRecord by_apply;
  ChangeRecord by_run;
  std::string controller;  // the kind of the object that owns it, if one does
  std::string git_tool;    // the GitOps tool that manages it, if any
  bool is_paused = false;
  std::string fault;  // if not empty, it is neither changed nor restored

  // For patches: each field's JSON pointer, and the record annotations as they were read.
  std::map<std::string, std::string> pointers;
  Json records;  // null if it has no annotation at all

  bool is_hpa() const { return kind == hpa_kind; }
  std::string full_name() const { return kubernetes_namespace + '/' + name; }
  std::string title() const { return kind + ' ' + full_name(); }
  std::string path() const;

  Fields without_run() const { return by_run.undone(fields); }
  Fields original() const { return by_apply.undone(without_run()); }
  // The fields that `apply` wrote and the object's owner has changed since. In an HPA that `apply`
  // added, every field counts as written.
  std::vector<std::string> edits_since_apply() const;
  // An HPA that edgewise added and nobody has edited. Only such an HPA may be deleted.
  bool is_added_and_unedited() const { return by_apply.is_added && edits_since_apply().empty(); }
  // A Deployment whose replica count `apply` has handed to an HPA that it added.
  bool leaves_count_to_an_hpa() const { return part_of(by_apply.written, "replicas") == any_value; }

  // A JSON patch to these fields and records, in one write. It fails if a field that it changes, or
  // a record, is no longer as it was read. Empty if there is nothing to change.
  Json patch_to(const Fields& target, const ChangeRecord& applied, const ChangeRecord& run) const;
  // A patch of the replica count alone, which neither tests nor changes the records.
  Json patch_with_count(int count) const {
    return patch_to({{"replicas", count}}, by_apply, by_run);
  }
};

Changeable changeable_from(const Json& object, const char* kind);

// The record, with the operator's replica count and the count that edgewise has written.
ChangeRecord with_count(ChangeRecord record, const Json& original, const Json& written = any_value);

// Whether an HPA's CPU target is a percentage of the request, and not an amount of CPU.
bool has_utilisation_target(const Fields& hpa);

std::string collection_path(const std::string& kind, const std::string& kubernetes_namespace);

// The containers' CPU requests among a Deployment's fields.
ContainerRequests cpu_requests_in(const Fields& fields);

}  // namespace edgewise
