#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cluster/kubernetes/snapshot.h"

namespace edgewise {

// The values that replace the operator's own in one Deployment and its HPA. Applying a plan, going
// back to the last one and restoring differ only in their overlays.
struct Overlay {
  Fields requests = Fields::object();
  Fields hpa = Fields::object();
  std::string added_hpa;  // the name of an HPA that edgewise adds; empty if there is none
};

// The overlay that is in force now; and the overlay of the last `apply` that finished.
Overlay present_overlay(const ClusterWorkload& workload);
Overlay finished_overlay(const ClusterWorkload& workload);

// Whether the Deployment's owner has taken its count back from an HPA that `apply` added, by
// scaling to zero or by deleting that HPA.
bool has_owner_taken_count(const ClusterWorkload& workload);

// One write to one object.
struct Step {
  enum class Action : std::uint8_t { patch, add, remove };

  Action action = Action::patch;
  Changeable object;              // as it was read
  std::string deployment;         // the name of the Deployment that this is for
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

// The steps come in an order that never pairs a percentage target with a lowered request, nor a
// plan's minimum with a raised one. The
// workload must have a Deployment, and no object with a fault.
std::vector<Step> steps_to(const Overlay& overlay, const ClusterWorkload& workload, Pass pass);

// For an HPA that scales no Deployment. Nothing if edgewise has not changed it.
std::optional<Step> step_to_restore(const ClusterHpa& hpa);

}  // namespace edgewise
