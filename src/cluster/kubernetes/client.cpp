#include "cluster/kubernetes/client.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/json_text.h"
#include "io/text_file.h"
#include "readers/site/prometheus_fields.h"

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
  http_.emplace(access_.tls, timeout_s_, access_.proxy);
}

HttpResponse Kubernetes::send(HttpRequest request) {
  request.url.insert(0, access_.server);
  request.headers.insert(request.headers.end(), access_.impersonation.begin(),
                         access_.impersonation.end());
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
    refuse(path, response.status);
  }
  return std::move(response.body);
}

void Kubernetes::read_pages(const std::string& path, const PageReader& reader) {
  constexpr int page_size = 2000;
  if (const long status = fetch_pages(path, page_size, reader); status != 200) {
    refuse(path, status);
  }
}

long Kubernetes::fetch_pages(const std::string& path, int page_size, const PageReader& reader) {
  constexpr int most_items = 300'000;
  const std::string first_page =
      fmt::format("{}{}limit={}", path, path.find('?') == std::string::npos ? '?' : '&', page_size);
  int restarts_left = 3;
  std::string token;
  for (int pages = 0; pages * page_size <= most_items; ++pages) {
    if (token.empty()) {
      pages = 0;
      reader.begin();
    }
    HttpResponse response =
        send({.url = token.empty() ? first_page : first_page + "&continue=" + url_encoded(token)});
    // The reply offers a token to go on with, but that would mix two versions of the list.
    if (response.status == 410 && restarts_left-- > 0) {
      token.clear();
      continue;
    }
    if (response.status != 200) {
      return response.status;
    }
    token = reader.read(std::move(response.body));
    if (token.empty()) {
      return response.status;
    }
  }
  throw InputError(fmt::format("{}: {} is past the limit of {} items", name_, path, most_items));
}

Kubernetes::Listed Kubernetes::list_pages(const std::string& path, bool is_optional) {
  constexpr int page_size = 250;
  Json items = Json::array();
  const auto read = [&](const std::string& body) {
    try {
      Json page = parse_json(body);
      for (Json& item : page.at("items")) {
        if (Json& metadata = item.at("metadata"); metadata.contains("managedFields")) {
          for (Json& entry : metadata["managedFields"]) {
            entry.erase("fieldsV1");
          }
        }
        items.push_back(std::move(item));
      }
      return text_of(page, {"metadata", "continue"});
    } catch (const std::exception& error) {
      throw InputError(
          fmt::format("{}: {} is no list ({}); check the kubeconfig", name_, path, error.what()));
    }
  };
  const long status = fetch_pages(path, page_size, {.begin = [&] { items.clear(); }, .read = read});
  if (is_optional && (status == 403 || status == 404)) {
    return {Json::array(), status == 403};
  }
  if (status != 200) {
    refuse(path, status);
  }
  return {std::move(items)};
}

void Kubernetes::refuse(const std::string& path, long status) const {
  const std::string answer = fmt::format("{} answers {} for {}", name_, status, path);
  if (status == 401) {
    throw InputError(answer + "; renew the kubeconfig's credentials");
  }
  if (status == 403) {
    throw InputError(answer + "; grant its user `list` on that, in all namespaces");
  }
  throw std::runtime_error(answer);
}

}  // namespace edgewise
