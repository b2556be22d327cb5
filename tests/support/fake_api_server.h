#pragma once

#include <CivetServer.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>

#include "cluster/kubernetes/kubeconfig.h"

namespace edgewise {

// Stores JSON by its path, on loopback. It has no validation, admission or controllers: the tests
// in tests/control_plane have the real ones.
class FakeApiServer {
 public:
  FakeApiServer() {
    setenv("no_proxy", "127.0.0.1", 1);
    for (const char* list :
         {"/api/v1/nodes", "/api/v1/pods", "/api/v1/persistentvolumes", "/apis/apps/v1/deployments",
          "/apis/autoscaling/v2/horizontalpodautoscalers",
          "/apis/policy/v1/poddisruptionbudgets"}) {
      set_list(list, {});
    }
    mg_set_request_handler(context(), "/", answer, this);
  }

  ~FakeApiServer() { mg_set_request_handler(context(), "/", nullptr, nullptr); }

  static ClusterAccess access() {
    return {.server = "http://127.0.0.1:" + std::to_string(listener().getListeningPorts().front())};
  }
  void set(const std::string& path, const Json& object) {
    const std::scoped_lock lock(mutex_);
    objects_[path] = object;
  }
  void set_list(const std::string& path, const std::vector<Json>& items) {
    set(path, {{"items", items}});
  }
  Json get(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return objects_.at(path);
  }

 private:
  // It lasts as long as the process, because CivetWeb takes up to two seconds to stop.
  static CivetServer& listener() {
    static auto* const server = new CivetServer(
        std::vector<std::string>{"listening_ports", "127.0.0.1:0", "num_threads", "2"});
    return *server;
  }
  static mg_context* context() { return const_cast<mg_context*>(listener().getContext()); }

  // Null for 404.
  Json handle(const std::string& method, const std::string& path, const Json& body) {
    const std::scoped_lock lock(mutex_);
    if (method == "POST") {
      Json created = body;
      created["metadata"]["resourceVersion"] = "1";
      return objects_[path + '/' + text_of(body, {"metadata", "name"})] = created;
    }
    if (!objects_.contains(path)) {
      return {};
    }
    if (method != "GET") {
      objects_[path].merge_patch(body);
    }
    return objects_[path];
  }

  static int answer(mg_connection* connection, void* self) {
    const mg_request_info* request = mg_get_request_info(connection);
    const Json body = Json::parse(CivetServer::getPostData(connection), nullptr, false);
    const Json reply = static_cast<FakeApiServer*>(self)->handle(request->request_method,
                                                                 request->local_uri, body);
    if (reply.is_null()) {
      mg_send_http_error(connection, 404, "not found");
      return 404;
    }
    const std::string text = reply.dump();
    mg_send_http_ok(connection, "application/json", std::ssize(text));
    mg_write(connection, text.data(), text.size());
    return 200;
  }

  std::mutex mutex_;
  std::map<std::string, Json> objects_;
};

}  // namespace edgewise
