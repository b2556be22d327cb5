#include "cluster/http.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <thread>

#include "io/json_text.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr std::size_t reply_limit_mib = 128;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;
using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;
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

// Empty if the URL has no such part.
std::string url_part(const CurlUrl& url, CURLUPart which, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), which, &text, flags);
  return text != nullptr ? CurlText(text, curl_free).get() : "";
}

// Puts the certificate's name in the URL, and gives the rule that still leads to the real host.
std::string swap_host(std::string& url, const std::string& name) {
  const CurlUrl parts(curl_url(), curl_url_cleanup);
  curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0);
  const std::string host = url_part(parts, CURLUPART_HOST);
  curl_url_set(parts.get(), CURLUPART_HOST, name.c_str(), 0);
  url = url_part(parts, CURLUPART_URL);
  if (host.empty() || url.empty()) {
    throw ConnectionError("the URL is malformed", true);
  }
  return fmt::format("::{}:", host);
}

// `login` is USER:PASSWORD. If it has no password, the user name is taken to be a token.
void add_login(const std::string& login, std::vector<std::string>& secrets) {
  const std::size_t colon = login.find(':');
  const std::string password = login.substr(colon + 1);
  secrets.insert(secrets.end(),
                 {base64_of(login), login, password.empty() ? login.substr(0, colon) : password});
}

void add_login_of_url(const std::string& url, std::vector<std::string>& secrets) {
  const CurlUrl parts(curl_url(), curl_url_cleanup);
  curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), CURLU_NON_SUPPORT_SCHEME);
  const std::string login = url_part(parts, CURLUPART_USER, CURLU_URLDECODE) + ':' +
                            url_part(parts, CURLUPART_PASSWORD, CURLU_URLDECODE);
  if (login != ":") {
    add_login(login, secrets);
  }
}

// JSON has several escapes for one character, and `masked` looks for only one of them.
std::string with_usual_escapes(const std::string& body) try {
  return compact_text(parse_json(body));
} catch (const ValueError&) {
  return body;
}

ConnectionError failure_of(CURLcode code, const std::string& detail) {
  if (code == CURLE_WRITE_ERROR) {
    return {fmt::format("the reply is past the limit of {} MiB", reply_limit_mib), true};
  }
  constexpr auto lasting = std::to_array({CURLE_URL_MALFORMAT, CURLE_UNSUPPORTED_PROTOCOL,
                                          CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CERTPROBLEM,
                                          CURLE_SSL_CACERT_BADFILE, CURLE_BAD_FUNCTION_ARGUMENT});
  return {detail.empty() ? curl_easy_strerror(code) : detail,
          std::ranges::find(lasting, code) != lasting.end()};
}

}  // namespace

HttpClient::HttpClient(TlsSettings tls, Seconds timeout_s, std::string proxy)
    : tls_(std::move(tls)),
      timeout_s_(timeout_s),
      proxy_(std::move(proxy)),
      curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) {
    throw std::runtime_error("libcurl cannot start");
  }
}

// As in kubectl, $NO_PROXY does not apply, and a proxy with TLS gets the server's settings.
void HttpClient::set_proxy() {
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_PROXY, proxy_.c_str());
  curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
  set_pem(curl, CURLOPT_PROXY_CAINFO_BLOB, tls_.authority);
  set_pem(curl, CURLOPT_PROXY_SSLCERT_BLOB, tls_.certificate);
  set_pem(curl, CURLOPT_PROXY_SSLKEY_BLOB, tls_.key);
  curl_easy_setopt(curl, CURLOPT_PROXY_SSL_VERIFYPEER, tls_.verifies ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_PROXY_SSL_VERIFYHOST, tls_.verifies ? 2L : 0L);
}

std::vector<std::string> HttpClient::secrets_of(const HttpRequest& request) const {
  std::vector<std::string> secrets = credentials_in(request);
  add_login_of_url(proxy_, secrets);
  // libcurl quotes the whole of a proxy's URL that it cannot parse.
  secrets.push_back(proxy_);
  return secrets;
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
  if (!proxy_.empty()) {
    set_proxy();
  }

  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) {
    throw failure_of(code, masked(detail.data(), secrets_of(request)));
  }
  curl_off_t retry_after_s = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
  response.retry_after_s = static_cast<Seconds>(retry_after_s);
  if (response.status / 100 != 2) {
    response.body = masked(with_usual_escapes(response.body), secrets_of(request));
  }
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

std::string base64_of(std::string_view bytes) {
  const std::vector<unsigned char> data(bytes.begin(), bytes.end());
  return YAML::EncodeBase64(data.data(), data.size());
}

std::vector<std::string> credentials_in(const HttpRequest& request) {
  std::vector<std::string> secrets;
  add_login_of_url(request.url, secrets);
  for (const std::string& header : request.headers) {
    const std::size_t colon = header.find(':');
    if (!boost::iends_with(header.substr(0, colon), "Authorization")) {
      continue;
    }
    const std::string value = boost::trim_copy(header.substr(colon + 1));
    const std::string credentials = boost::trim_copy(value.substr(value.find(' ') + 1));
    secrets.push_back(credentials);
    if (boost::istarts_with(value, "Basic ")) {
      const std::vector<unsigned char> login = YAML::DecodeBase64(credentials);
      add_login({login.begin(), login.end()}, secrets);
    }
  }
  return secrets;
}

std::string masked(std::string text, const std::vector<std::string>& secrets) {
  // A shorter one is a part of too many words.
  constexpr std::size_t shortest_secret = 4;
  std::vector<std::string> forms;
  for (const std::string& secret : secrets) {
    if (secret.size() >= shortest_secret) {
      const std::string quoted = compact_text(secret);
      forms.insert(forms.end(), {secret, url_encoded(secret), quoted.substr(1, quoted.size() - 2)});
    }
  }
  // The longest first, as one may hold another.
  std::ranges::sort(forms, std::greater(), &std::string::size);
  for (const std::string& form : forms) {
    boost::replace_all(text, form, "***");
  }
  return text;
}

std::string bearer_header(std::string_view token) {
  const std::string text = boost::trim_copy(std::string(token));
  if (text.empty() || std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
    throw ValueError("it must hold the token alone, on one line");
  }
  return "Authorization: Bearer " + text;
}

}  // namespace edgewise
