#include "live/runtime/status_server.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {

StatusServer::StatusServer(const std::string& address) try {
  // CivetWeb would take a port alone to mean every interface.
  if (address.find(':') == std::string::npos) {
    throw CivetException("no host");
  }
  mg_init_library(0);
  // A slow client holds one thread until the time-out, and the others go on answering.
  server_.emplace(std::vector<std::string>{"listening_ports", address, "num_threads", "8",
                                           "request_timeout_ms", "5000"});
  server_->addHandler("/", this);
} catch (const CivetException&) {
  throw InputError(fmt::format(
      "--listen: '{}': cannot listen there; write a free IPv4 address such as 127.0.0.1:9464",
      excerpt(address)));
}

void StatusServer::show(Status status, Seconds timeout_s) {
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
  stuck_at_ = std::chrono::steady_clock::now() + std::chrono::seconds(std::lround(timeout_s));
}

std::tuple<int, const char*, std::string> StatusServer::page_at(std::string_view path) const {
  constexpr const char* plain = "text/plain; version=0.0.4; charset=utf-8";
  const std::scoped_lock lock(mutex_);
  if (path == "/metrics") {
    return {200, plain, metrics_text(status_)};
  }
  if (path == "/why") {
    return {200, "application/json", json_text(status_to_json(status_))};
  }
  if (path == "/healthz") {
    const bool is_stuck = stuck_at_ && std::chrono::steady_clock::now() > *stuck_at_;
    return {is_stuck ? 503 : 200, plain, is_stuck ? "the loop is stuck\n" : "ok\n"};
  }
  if (path == "/readyz") {
    return {status_.is_ready ? 200 : 503, plain,
            status_.is_ready ? "ok\n" : "the cluster cannot be read\n"};
  }
  return {404, plain, "there are /metrics, /healthz, /readyz and /why\n"};
}

bool StatusServer::handleGet(CivetServer* /*server*/, mg_connection* connection) {
  const mg_request_info* request = mg_get_request_info(connection);
  const auto [code, type, body] = page_at(request->local_uri);
  mg_response_header_start(connection, code);
  mg_response_header_add(connection, "Content-Type", type, -1);
  mg_response_header_add(connection, "Content-Length", std::to_string(body.size()).c_str(), -1);
  mg_response_header_send(connection);
  if (request->request_method != std::string_view("HEAD")) {
    mg_write(connection, body.data(), body.size());
  }
  return true;
}

}  // namespace edgewise
