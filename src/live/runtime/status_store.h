#pragma once

#include "live/act/writer.h"
#include "live/runtime/status.h"

namespace edgewise {

// The controller's status is in this ConfigMap, where `edgewise status` finds it.
inline constexpr const char* status_name = "edgewise-status";

struct PublishedStatus {
  std::string kubernetes_namespace;
  std::string copy;  // that wrote it
  UnixTime time = 0;
  Seconds period_s = 0;  // after which the next is due
  bool is_deployed = false;
  Json status;   // as /why gives it
  Json tallies;  // of a copy that only watches, which has no other state

  bool is_current(UnixTime now) const;
};

// Nothing if there is none, or the user may not read it. Both throw std::runtime_error if the
// cluster cannot be read.
std::optional<PublishedStatus> read_status(Kubernetes& kubernetes, const std::string& in_namespace);
std::vector<PublishedStatus> statuses_in_cluster(Kubernetes& kubernetes);  // the latest first

WriteResult delete_status(Writer& writer, const std::string& in_namespace);

// Writes the status every few steps, and at once when a server's state or a problem has changed.
class StatusPublisher {
 public:
  // `writer` is null for a copy that only watches. `owner` names a ConfigMap, or is empty.
  StatusPublisher(Kubernetes& kubernetes, Writer* writer, std::string in_namespace,
                  std::string owner);

  // What a watching copy had counted before this one began; null if none had.
  Json last_tallies();
  void publish(const Status& status, const Json& tallies, Seconds interval_s);
  const std::string& fault() const { return fault_; }  // of the last write; empty if it had none

 private:
  bool is_another_copys_turn();
  WriteResult write(const Status& status, const Json& tallies, Seconds period_s);

  Kubernetes* kubernetes_;
  Writer* writer_;
  std::string namespace_;
  std::string owner_;
  std::string copy_;
  std::string last_outline_;
  int steps_unwritten_ = 0;
  std::string fault_;
};

}  // namespace edgewise
