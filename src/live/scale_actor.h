#pragma once

#include "live/drain.h"

namespace edgewise {

// How a Deployment is to be scaled. Without an HPA, `least` is its count. A metric or a behaviour
// that is null stays as it was before the controller ran.
struct ScaleSetting {
  int least = 0;
  int most = 0;
  Json cpu_metric;
  Json behavior;
};

Subject subject_of(const Changeable& object);

// Brings Deployments and HPAs to the settings that are wanted, and gives way to anyone who keeps
// setting them back.
class ScaleActor {
 public:
  ScaleActor(Journal& journal, Writer* writer) : journal_(&journal), writer_(writer) {}

  // Counts what others have changed since it was written.
  void look(const Snapshot& snapshot);
  // Empty unless it must be left alone.
  std::string why_hands_off(const ClusterWorkload& workload) const;

  // By Deployment. One that is not `wanted` keeps its original settings, or gets them back. All are
  // raised to `floors`.
  void reconcile(const Snapshot& snapshot, const std::map<std::string, ScaleSetting>& wanted,
                 const ReplicaCounts& floors);

 private:
  struct Record {
    std::string uid;
    std::optional<Fields> written;
    std::vector<UnixTime> resets;  // of the last hour
  };

  bool is_contested(const std::string& deployment) const;
  bool send(const Changeable& scaler, const Fields& changes, UnixTime now);
  void write(const std::string& deployment, const Changeable& scaler, const Fields& changes,
             UnixTime now);
  void borrow(const std::string& deployment, const Changeable& scaler, int floor, UnixTime now);

  Journal* journal_;
  Writer* writer_;
  std::map<std::string, Record> records_;
};

}  // namespace edgewise
