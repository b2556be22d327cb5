#pragma once

#include "live/drain.h"

namespace edgewise {

// Brings Deployments and HPAs to the settings that are wanted, and gives way to anyone who keeps
// setting them back.
class ScaleActor {
 public:
  ScaleActor(Journal& journal, Writer* writer) : journal_(&journal), writer_(writer) {}

  // Counts what others have changed since it was written.
  void look(const Snapshot& snapshot);
  // Empty unless it must be left alone.
  std::string why_hands_off(const Snapshot::Deployment& deployment) const;

  // By Deployment. One that is not `wanted` keeps its original settings, or gets them back. All are
  // raised to `floors`.
  void reconcile(const Snapshot& snapshot, const std::map<std::string, ScaleSetting>& wanted,
                 const ReplicaCounts& floors);

 private:
  struct Record {
    std::string uid;
    std::optional<ScaleSetting> written;
    std::vector<UnixTime> resets;  // of the last hour
  };

  bool is_contested(const std::string& deployment) const;
  void write(const Scalable& scalable, const ScaleSetting& setting);
  void borrow(const Scalable& scalable, int floor, UnixTime now);

  Journal* journal_;
  Writer* writer_;
  std::map<std::string, Record> records_;
};

}  // namespace edgewise
