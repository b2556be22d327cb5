#include "cluster/kubernetes.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "formats/json_text.h"
#include "formats/prometheus_fields.h"
#include "formats/text_file.h"

namespace edgewise {

Kubernetes::Kubernetes(ClusterAccess access, Seconds timeout_s)
    : access_(std::move(access)),
      name_("Kubernetes at " + without_credentials(access_.server)),
      timeout_s_(timeout_s) {
  connect();
}

void Kubernetes::connect() {
  if (access_.plugin) {
    run_credential_plugin(access_);
  }
  http_.emplace(access_.tls, timeout_s_);
}

HttpResponse Kubernetes::send(HttpRequest request) {
  request.url.insert(0, access_.server);
  HttpResponse response = exchange(request);
  if (response.status != 401) {
    return response;
  }
  connect();
  return exchange(request);
}

HttpResponse Kubernetes::exchange(HttpRequest request) {
  ++calls_;
  try {
    // Read for each request, because a token may be replaced in place.
    const std::string token =
        access_.token_file.empty() ? access_.token : read_text(access_.token_file, 1);
    if (!token.empty()) {
      request.headers.push_back(bearer_header(token));
    }
    return request.method == "GET" ? http_->send_with_retries(request) : http_->send(request);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("the kubeconfig's token: {}", error.what()));
  } catch (const ConnectionError& error) {
    if (error.is_in_the_settings) {
      throw InputError(fmt::format("{}: {}; check the kubeconfig", name_, error.what()));
    }
    throw std::runtime_error(
        fmt::format("{} does not answer ({}); check that kubectl works", name_, error.what()));
  }
}

std::string Kubernetes::get(const std::string& path) {
  HttpResponse response = send({.url = path});
  if (response.status != 200) {
    refuse(path, response);
  }
  return std::move(response.body);
}

Json Kubernetes::list(const std::string& path) {
  return list_pages(path, false).items;
}

Kubernetes::Listed Kubernetes::list_if_allowed(const std::string& path) {
  return list_pages(path, true);
}

Kubernetes::Listed Kubernetes::list_pages(const std::string& path, bool is_optional) {
  constexpr std::size_t most_items = 300'000;
  int restarts_left = 3;
  Json items = Json::array();
  std::string token;
  while (items.size() <= most_items) {
    const HttpResponse response =
        send({.url = fmt::format("{}?limit=250{}{}", path,
                                 token.empty() ? "" : "&continue=", url_encoded(token))});
    if (response.status == 410 && restarts_left-- > 0) {  // the pages have expired
      items.clear();
      token.clear();
      continue;
    }
    if (is_optional && (response.status == 403 || response.status == 404)) {
      return {Json::array(), response.status == 403};
    }
    if (response.status != 200) {
      refuse(path, response);
    }
    try {
      Json page = parse_json(response.body);
      for (Json& item : page.at("items")) {
        if (Json& metadata = item.at("metadata"); metadata.contains("managedFields")) {
          for (Json& entry : metadata["managedFields"]) {
            entry.erase("fieldsV1");
          }
        }
        items.push_back(std::move(item));
      }
      token = text_of(page, {"metadata", "continue"});
    } catch (const std::exception& error) {
      throw InputError(
          fmt::format("{}: {} is no list ({}); check the kubeconfig", name_, path, error.what()));
    }
    if (token.empty()) {
      return {std::move(items)};
    }
  }
  throw InputError(fmt::format("{}: {} is past the limit of {} items", name_, path, most_items));
}

void Kubernetes::refuse(const std::string& path, const HttpResponse& response) const {
  const std::string answer = fmt::format("{} answers {} for {}", name_, response.status, path);
  if (response.status == 401) {
    throw InputError(answer + "; renew the kubeconfig's credentials");
  }
  if (response.status == 403) {
    throw InputError(answer + "; grant its user `list` on that, in all namespaces");
  }
  throw std::runtime_error(answer);
}

}  // namespace edgewise
