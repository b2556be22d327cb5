#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "cluster/kubernetes/kubeconfig.h"
#include "model/json.h"

namespace edgewise {

// A fault in the address or the credentials is an InputError. A server that fails or does not
// answer gives a std::runtime_error.
class Kubernetes {
 public:
  explicit Kubernetes(ClusterAccess access, Seconds timeout_s = 30);

  // The request's URL is a path, such as /api/v1/nodes. Only a GET is retried. After a 401 the
  // credentials are fetched again, once.
  HttpResponse send(HttpRequest request);

  // Every item at a path such as /api/v1/pods, fetched a page at a time. Of `managedFields`, only
  // the managers' names are kept.
  Json list(const std::string& path) { return list_pages(path, false).items; }
  // The same, but with no items if the cluster has no such kind or the user may not read it.
  struct Listed {
    Json items;
    bool is_forbidden = false;
  };
  Listed list_if_allowed(const std::string& path) { return list_pages(path, true); }

  // For a list too long to keep as JSON. If its `continue` token expires, reading starts over.
  struct PageReader {
    std::function<void()> begin;
    std::function<std::string(std::string body)> read;  // gives the page's `continue`
  };
  void read_pages(const std::string& path, const PageReader& reader);

  // The body of a GET that must succeed.
  std::string get(const std::string& path);

  std::int64_t calls() const { return calls_; }

 private:
  void connect();
  // Gives the status of the last request.
  long fetch_pages(const std::string& path, int page_size, const PageReader& reader);
  Listed list_pages(const std::string& path, bool is_optional);
  HttpResponse exchange(HttpRequest request);
  [[noreturn]] void refuse(const std::string& path, long status) const;

  ClusterAccess access_;
  std::string name_;  // for messages
  Seconds timeout_s_;
  std::optional<HttpClient> http_;
  std::int64_t calls_ = 0;
};

}  // namespace edgewise
