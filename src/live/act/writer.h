#pragma once

#include "live/runtime/journal.h"
#include "live/runtime/lease.h"

namespace edgewise {

struct WriteRequest {
  static WriteRequest merge(std::string path, Json patch);
  static WriteRequest patch(std::string path, Json steps);  // a JSON patch
  static WriteRequest create(std::string collection, Json object);
  // It fails unless the object still has that uid and version; either may be empty.
  static WriteRequest remove(std::string path, const std::string& uid,
                             const std::string& version = "");
  static WriteRequest event(const JournalEntry& entry, const std::string& component);

  const char* method;
  std::string path;
  const char* content_type;
  Json body;
};

struct WriteResult {
  long status = 0;  // 0 if it was not sent, or no answer came
  std::string message;
  std::string body;
  Seconds retry_after_s = 0;

  bool ok() const { return status / 100 == 2; }
  bool ok_or_gone() const { return ok() || status == 404; }
  std::optional<std::string> failure() const {
    return ok() ? std::nullopt : std::optional(message);
  }
};

// Has the server check the write, with admission, and change nothing. It needs no Lease.
WriteResult dry_run(Kubernetes& kubernetes, WriteRequest request);

// For edgewise's own ConfigMaps and their Events, which no Lease guards. Throws std::runtime_error
// if no answer comes.
WriteResult send_without_lease(Kubernetes& kubernetes, const WriteRequest& request);

// Every other change to the cluster goes through here, and only while the Lease is held. Nothing is
// retried: the next step looks again and decides again.
class Writer {
 public:
  Writer(const ClusterAccess& access, const LiveOptions& options)
      : lease_(access, options), kubernetes_(access, options.lease_s / 3) {}

  Lease& lease() { return lease_; }
  std::int64_t calls() const { return kubernetes_.calls(); }

  // Once a write finds the server down or overloaded, no more are sent until this is called.
  void begin_step() { given_up_.reset(); }

  WriteResult send(const WriteRequest& request);
  // For `apply` and `restore`, which try each write even if the one before found the server down.
  WriteResult send_alone(const WriteRequest& request) {
    begin_step();
    return send(request);
  }
  void publish(const std::vector<JournalEntry>& entries, const Subject& self);  // as Events

 private:
  Lease lease_;
  Kubernetes kubernetes_;
  std::optional<WriteResult> given_up_;
};

}  // namespace edgewise
