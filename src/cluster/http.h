#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/json.h"
#include "model/units.h"

namespace edgewise {

// Certificates and keys are PEM text, so that they need not be on a disk.
struct TlsSettings {
  std::string authority;  // empty for the system's certificates
  std::string certificate;
  std::string key;
  std::string server_name;  // what the server's certificate names, if not the URL's host
  bool verifies = true;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  // each as "Name: value"
  std::string body;
};

struct HttpResponse {
  long status = 0;
  std::string body;
  Seconds retry_after_s = 0;
};

// No answer came. The message holds no header and no password.
struct ConnectionError : std::runtime_error {
  ConnectionError(const std::string& message, bool by_settings)
      : std::runtime_error(message), is_in_the_settings(by_settings) {}

  bool is_in_the_settings;  // a bad URL or certificate, which no retry mends
};

// Keeps its connection open between requests. It follows no redirect, which would hand the headers
// to another host.
class HttpClient {
 public:
  // A `proxy` is a URL, and takes the place of those in the environment.
  HttpClient(TlsSettings tls, Seconds timeout_s, std::string proxy = "");

  // Unless the status is 2xx, any credentials that the body echoes are masked.
  HttpResponse send(const HttpRequest& request);
  // For a request that is safe to repeat: up to four attempts while no answer comes, or the answer
  // is 429 or a server's error.
  HttpResponse send_with_retries(const HttpRequest& request);

 private:
  void set_proxy();
  std::vector<std::string> secrets_of(const HttpRequest& request) const;

  TlsSettings tls_;
  Seconds timeout_s_;
  std::string proxy_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

std::string url_encoded(std::string_view text);
std::string base64_of(std::string_view bytes);

// The credentials in the request's URL and Authorization header, both as sent and decoded.
std::vector<std::string> credentials_in(const HttpRequest& request);
// The text with *** in place of each secret, also where it is escaped for JSON or for a URL.
std::string masked(std::string text, const std::vector<std::string>& secrets);

// The header for a token as a file or a program gives it. Throws ValueError, without the text.
std::string bearer_header(std::string_view token);

}  // namespace edgewise
