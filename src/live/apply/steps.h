#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cluster/kubernetes/snapshot.h"

namespace edgewise {

// What is to lie over the operator's own settings of one Deployment. Applying a plan, going back to
// the last one and restoring differ only in this.
struct Overlay {
  Fields requests = Fields::object();
  Fields hpa = Fields::object();
  std::string added_hpa;  // the name of one that is all edgewise's; empty if there is none
};

// What `apply` has laid over it; and the same as it was before an `apply` that has not finished.
Overlay present_overlay(const ClusterWorkload& workload);
Overlay finished_overlay(const ClusterWorkload& workload);

// From an HPA that `apply` added: by scaling to zero, or by deleting that HPA.
bool has_owner_taken_count(const ClusterWorkload& workload);

// One write to one object.
struct Step {
  enum class Action : std::uint8_t { patch, add, remove };

  Action action = Action::patch;
  Changeable object;              // as it was read
  std::string deployment;         // the name of the one that it is, or scales
  ChangeRecord changes;           // each field's value before and after
  ChangeRecord record;            // to be left on the object
  bool keeps_run_record = false;  // otherwise the changes also undo what `run` has left
  bool awaits_rollout = false;

  bool raises_a_request() const;
};

enum class Pass : std::uint8_t {
  tentative,  // each record also says what to go back to
  final,
  restore,  // also undoes `run` where there is nothing else to do
};

// In an order in which an HPA's target means the same at every moment. The workload has a
// Deployment, and nothing in it has a fault.
std::vector<Step> steps_to(const Overlay& overlay, const ClusterWorkload& workload, Pass pass);

// For an HPA that scales no Deployment. Nothing if edgewise has not changed it.
std::optional<Step> step_to_restore(const ClusterHpa& hpa);

}  // namespace edgewise
