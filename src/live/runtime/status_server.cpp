#include "live/runtime/status_server.h"

#include <civetweb.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {

StatusServer::StatusServer(const std::string& address) {
  auto options = std::to_array<const char*>({"listening_ports", address.c_str(), "num_threads", "2",
                                             "request_timeout_ms", "5000", nullptr});
  const mg_callbacks callbacks{};
  mg_init_library(0);
  context_ = address.find(':') == std::string::npos ? nullptr
                                                    : mg_start(&callbacks, nullptr, options.data());
  if (context_ == nullptr) {
    throw InputError(fmt::format(
        "--listen: '{}': cannot listen there; write a free address such as 127.0.0.1:9464",
        excerpt(address)));
  }
  mg_set_request_handler(context_, "/", answer, this);
}

StatusServer::~StatusServer() {
  mg_stop(context_);
}

int StatusServer::port() const {
  mg_server_port port{};
  mg_get_server_ports(context_, 1, &port);
  return port.port;
}

void StatusServer::show(Status status, Seconds patience_s) {
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
  stuck_at_ = std::chrono::steady_clock::now() + std::chrono::seconds(std::lround(patience_s));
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

int StatusServer::answer(mg_connection* connection, void* server) {
  const auto [code, type, body] =
      static_cast<const StatusServer*>(server)->page_at(mg_get_request_info(connection)->local_uri);
  const std::string reply = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      code, mg_get_response_code_text(connection, code), type, body.size(), body);
  mg_write(connection, reply.data(), reply.size());
  return code;
}

}  // namespace edgewise
