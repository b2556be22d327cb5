#pragma once

#include "live/apply/apply.h"
#include "live/plans/plan_store.h"

namespace edgewise {

// The index as the namespace's controller sees it, even if nothing is stored yet. Nothing if there
// is no store and no controller that follows one, or if the user may not read ConfigMaps there.
std::optional<PlanIndex> followed_index(Kubernetes& kubernetes,
                                        const std::string& kubernetes_namespace);

// The checksum of the plan that this controller was last seen to be given. Empty if there is none.
// Throws ValueError if the user may not read ConfigMaps there.
std::string plan_given_to_controller(Kubernetes& kubernetes,
                                     const std::string& kubernetes_namespace);

// What that controller may change, as the words of its --apply. Nothing if there is none.
std::optional<std::string> what_the_controller_applies(Kubernetes& kubernetes,
                                                       const std::string& kubernetes_namespace);

// Makes the given plan a kept one if it runs, so that there is a way back to it.
void keep_given_plan(PlanStore& store, const std::string& checksum, const std::string& text);

// Makes a plan the running one, in step with `apply`'s changes to the cluster.
class StoreHandover : public Handover {
 public:
  enum class Way : std::uint8_t { forward, back };

  // `seen` is from `followed_index`. `files` are kept unless the plan is kept already.
  StoreHandover(Kubernetes& kubernetes, const std::string& kubernetes_namespace, PlanIndex seen,
                std::string checksum, OutputFiles files, Way way);

  bool is_needed() const override;
  void begin() override;
  void finish() override;
  void call_off() override;

 private:
  void keep_given_plan_if_found();

  Kubernetes* kubernetes_;
  std::string namespace_;
  PlanStore store_;
  PlanIndex seen_;
  std::string checksum_;
  OutputFiles files_;
  Way way_;
  int number_ = 0;
};

}  // namespace edgewise
