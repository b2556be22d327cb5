#pragma once

#include <set>

#include "cluster/kubernetes/snapshot.h"
#include "live/act/writer.h"
#include "model/site.h"

namespace edgewise {

// How a Deployment is to be scaled. Without an HPA, `least` is its count. A metric or a behaviour
// that is null stays as it was before the controller ran.
struct ScaleSetting {
  int least = 0;
  int most = 0;
  bool is_count = false;  // otherwise it means nothing without an HPA
  Json cpu_metric;
  Json behavior;
  std::string hpa_name;  // of the HPA that it is to get if it has none; empty for none
  Fields new_hpa;        // as `apply` would add it
};

// One step's orders, by Deployment. A Deployment with no setting keeps the settings that it had
// before `run`, or gets them back.
struct ScaleOrders {
  std::map<std::string, ScaleSetting> settings;
  std::set<std::string> hands_off;
  std::map<std::string, int> floors;
  std::map<std::string, int> trims;  // counts that a drain's extra pods are taken back to
};

Subject subject_of(const Changeable& object);
// The most replicas that the operator allows; nothing if the workload has no HPA. For an HPA that
// edgewise added to a tenant, it is the site file's maximum. `tenant` may be null.
std::optional<int> operators_maximum(const ClusterWorkload& workload, const Tenant* tenant);

// Writes to Deployments, HPAs and pods, and notices what others change back.
class ScaleActor {
 public:
  // Without a writer it only watches.
  ScaleActor(Journal& journal, Kubernetes& kubernetes, Writer* writer)
      : journal_(&journal), kubernetes_(&kubernetes), writer_(writer) {}

  // Called at the start of a step. The next two then tell what came of the last step's writes.
  void check_last_writes(const Snapshot& snapshot);
  bool was_reset(const std::string& deployment) const { return reset_.contains(deployment); }
  std::string_view refusal_of_eviction(const std::string& workload) const;

  bool evict(const ClusterPod& pod);
  void reconcile(const Snapshot& snapshot, const ScaleOrders& orders);

 private:
  struct LastWrite {
    std::string uid;
    std::optional<Fields> written;
    int least_reached = 0;  // an HPA's minimum that the count has been seen to meet
  };

  struct Refusal {
    UnixTime time = 0;
    std::string why;
  };

  static bool has_been_reset(const ClusterWorkload& workload, LastWrite& last);
  bool patch(const Changeable& object, const Json& steps);
  bool send(const Changeable& scaler, const Fields& changes, UnixTime now);
  void write(const std::string& deployment, const Changeable& scaler, const Fields& changes,
             UnixTime now);
  void undo_changes(const std::string& deployment, const Changeable& scaler, bool is_ordered,
                    UnixTime now);
  bool leave_count_to_hpa(const Changeable& deployment, const Json& count);
  void take_count_back(const Changeable& deployment, UnixTime now);
  void withdraw_added_hpa(const ClusterWorkload& workload);
  bool add_hpa(const Changeable& deployment, const ScaleSetting& setting, int floor, UnixTime now);
  bool carry_out(const std::string& deployment, const Changeable& scaler,
                 const ScaleSetting& setting, int floor, UnixTime now);

  Journal* journal_;
  Kubernetes* kubernetes_;
  Writer* writer_;
  std::map<std::string, LastWrite> last_writes_;
  std::set<std::string> reset_;
  std::map<std::string, std::string> refusals_;  // of the last step's evictions, by workload
  std::map<std::string, std::string> new_refusals_;
  std::map<std::string, Refusal> refused_hpas_;
};

}  // namespace edgewise
