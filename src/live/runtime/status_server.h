#pragma once

#include <chrono>
#include <mutex>
#include <tuple>

#include "live/runtime/status.h"

struct mg_connection;  // NOLINT(readability-identifier-naming): civetweb's
struct mg_context;     // NOLINT(readability-identifier-naming)

namespace edgewise {

// Serves /metrics, /healthz, /readyz and /why on a thread of its own.
class StatusServer {
 public:
  // `address` is HOST:PORT, where port 0 takes any. Throws InputError.
  explicit StatusServer(const std::string& address);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;
  ~StatusServer();

  int port() const;
  // It is unhealthy if the next does not come within `patience_s`.
  void show(Status status, Seconds patience_s);

 private:
  static int answer(mg_connection* connection, void* server);
  std::tuple<int, const char*, std::string> page_at(std::string_view path) const;

  mutable std::mutex mutex_;
  Status status_;
  std::optional<std::chrono::steady_clock::time_point> stuck_at_;
  mg_context* context_ = nullptr;
};

}  // namespace edgewise
