#pragma once

#include "live/journal.h"
#include "live/lease.h"

namespace edgewise {

// Every change to the cluster goes through here, and only while the Lease is held. Nothing is
// retried: the next step looks again and decides again.
class Writer {
 public:
  struct Result {
    long status = 0;  // 0 if it was not sent, or no answer came
    std::string message;

    bool ok() const { return status / 100 == 2; }
  };

  Writer(const ClusterAccess& access, const LiveOptions& options)
      : lease_(access, options), kubernetes_(access, options.lease_s / 3) {}

  const Lease& lease() const { return lease_; }
  std::int64_t calls() const { return kubernetes_.calls(); }

  // After a server that is down or overloaded, no more is sent until this is called.
  void begin_step() { given_up_.reset(); }

  Result merge(const std::string& path, const Json& patch);
  Result patch(const std::string& path, const Json& steps);  // a JSON patch
  Result create(const std::string& collection, const Json& object);
  void publish(const std::vector<JournalEntry>& entries, const Subject& self);  // as Events

 private:
  Result send(const char* method, const std::string& path, const char* type, const Json& body);

  Lease lease_;
  Kubernetes kubernetes_;
  std::optional<Result> given_up_;
};

}  // namespace edgewise
