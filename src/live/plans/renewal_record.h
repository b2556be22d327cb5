#pragma once

#include <thread>

#include "live/plans/plan_store.h"

namespace edgewise {

// Says in the index that a re-plan is under way, and goes on saying so. If the process is killed,
// the controller reports it once `patience_s` have passed.
class RenewalRecord {
 public:
  // Throws std::runtime_error if another re-plan is under way.
  RenewalRecord(const ClusterAccess& access, const std::string& kubernetes_namespace,
                const Json& owners, Seconds patience_s);

  // To be called in the change that stores the result. Throws if a later re-plan has begun.
  void end_in(PlanIndex& index) const;
  // It never throws: if the cluster is lost, the record runs out by itself.
  void fail(const std::string& why);

 private:
  void put_off_until(const std::stop_token& stop);

  Kubernetes kubernetes_;
  PlanStore store_;
  std::string id_;
  Seconds patience_s_;
  std::jthread heartbeat_;  // last, so that it is joined first
};

}  // namespace edgewise
