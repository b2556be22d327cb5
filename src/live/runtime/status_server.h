#pragma once

#include <CivetServer.h>

#include <chrono>
#include <mutex>

#include "live/runtime/status.h"

namespace edgewise {

// Serves /metrics, /healthz, /readyz and /why on threads of its own.
class StatusServer : private CivetHandler {
 public:
  // `address` is HOST:PORT, where port 0 takes any. Throws InputError.
  explicit StatusServer(const std::string& address);

  int port() { return server_->getListeningPorts().front(); }
  // /healthz fails if the next status does not come within `timeout_s`.
  void show(Status status, Seconds timeout_s);

 private:
  bool handleGet(CivetServer* server, mg_connection* connection) override;
  bool handleHead(CivetServer* server, mg_connection* connection) override {
    return handleGet(server, connection);
  }
  std::tuple<int, const char*, std::string> page_at(std::string_view path) const;

  mutable std::mutex mutex_;
  Status status_;
  std::optional<std::chrono::steady_clock::time_point> stuck_at_;
  std::optional<CivetServer> server_;  // last, so that its threads end before the rest does
};

}  // namespace edgewise
