#include "cluster/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <chrono>
#include <cmath>
#include <thread>

#include "model/errors.h"

namespace edgewise {
namespace {

constexpr std::size_t reply_limit_mib = 128;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;
using CurlList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

CurlList curl_list(const std::vector<std::string>& items) {
  curl_slist* list = nullptr;
  for (const std::string& item : items) {
    list = curl_slist_append(list, item.c_str());
  }
  return {list, curl_slist_free_all};
}

std::size_t append_to_body(char* data, std::size_t /*one*/, std::size_t size, void* target) {
  std::string& body = *static_cast<std::string*>(target);
  if (body.size() + size > reply_limit_mib << 20) {
    return 0;
  }
  body.append(data, size);
  return size;
}

void set_pem(CURL* curl, CURLoption option, std::string& pem) {
  if (!pem.empty()) {
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    curl_easy_setopt(curl, option, &blob);
  }
}

// Puts the certificate's name in the URL, and gives the rule that still leads to the real host.
std::string swap_host(std::string& url, const std::string& name) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    if (curl_url_get(parts.get(), which, &text, 0) != CURLUE_OK) {
      throw ConnectionError("the URL is malformed", true);
    }
    return std::string(CurlText(text, curl_free).get());
  };
  curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0);
  const std::string host = part(CURLUPART_HOST);
  curl_url_set(parts.get(), CURLUPART_HOST, name.c_str(), 0);
  url = part(CURLUPART_URL);
  return fmt::format("::{}:", host);
}

ConnectionError failure_of(CURLcode code, const char* detail) {
  if (code == CURLE_WRITE_ERROR) {
    return {fmt::format("the reply is past the limit of {} MiB", reply_limit_mib), true};
  }
  constexpr auto lasting = std::to_array({CURLE_URL_MALFORMAT, CURLE_UNSUPPORTED_PROTOCOL,
                                          CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CERTPROBLEM,
                                          CURLE_SSL_CACERT_BADFILE, CURLE_BAD_FUNCTION_ARGUMENT});
  return {*detail != '\0' ? detail : curl_easy_strerror(code),
          std::ranges::find(lasting, code) != lasting.end()};
}

}  // namespace

HttpClient::HttpClient(TlsSettings tls, Seconds timeout_s)
    : tls_(std::move(tls)), timeout_s_(timeout_s), curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) {
    throw std::runtime_error("libcurl cannot start");
  }
}

HttpResponse HttpClient::send(const HttpRequest& request) {
  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  std::string url = request.url;
  const CurlList route =
      tls_.server_name.empty() ? curl_list({}) : curl_list({swap_host(url, tls_.server_name)});
  const CurlList headers = curl_list(request.headers);
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECT_TO, route.get());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "edgewise");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  // One request at a time gains nothing from HTTP/2, whose small frames make a long reply costly.
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::lround(1e3 * timeout_s_));
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  if (!request.body.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  }

  set_pem(curl, CURLOPT_CAINFO_BLOB, tls_.authority);
  set_pem(curl, CURLOPT_SSLCERT_BLOB, tls_.certificate);
  set_pem(curl, CURLOPT_SSLKEY_BLOB, tls_.key);
  if (!tls_.authority.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, tls_.verifies ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, tls_.verifies ? 2L : 0L);

  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) {
    throw failure_of(code, detail.data());
  }
  curl_off_t retry_after_s = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
  response.retry_after_s = static_cast<Seconds>(retry_after_s);
  return response;
}

HttpResponse HttpClient::send_with_retries(const HttpRequest& request) {
  constexpr Seconds longest_pause_s = 10;
  for (Seconds pause_s : {0.25, 1.0, 2.0}) {
    try {
      HttpResponse response = send(request);
      if (response.status != 429 && response.status < 500) {
        return response;
      }
      pause_s = std::clamp(response.retry_after_s, pause_s, longest_pause_s);
    } catch (const ConnectionError& error) {
      if (error.is_in_the_settings) {
        throw;
      }
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(pause_s));
  }
  return send(request);
}

std::string url_encoded(std::string_view text) {
  const std::string whole(text);
  return CurlText(curl_easy_escape(nullptr, whole.c_str(), 0), curl_free).get();
}

std::string bearer_header(std::string_view token) {
  const std::string text = boost::trim_copy(std::string(token));
  if (text.empty() || std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
    throw ValueError("it must hold the token alone, on one line");
  }
  return "Authorization: Bearer " + text;
}

}  // namespace edgewise
