#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/field.h"
#include "model/units.h"

namespace edgewise {

// Where queries go. The URL and the headers may hold secrets: never print or save them.
struct PrometheusSettings {
  std::string url;
  std::vector<std::string> headers;                                   // each as "Name: value"
  std::vector<std::pair<std::string, std::string>> header_variables;  // a name, and its variable
  std::filesystem::path token_file;
  std::filesystem::path ca_file;  // empty for the system's certificates
  Seconds timeout_s = 60;         // of one attempt
  bool retries = true;
};

// Reads a site file's `prometheus`. Paths are relative to `folder`.
std::optional<PrometheusSettings> read_prometheus_settings(const Field& field,
                                                           const std::filesystem::path& folder);

// These two throw a ValueError that does not repeat the text.
std::string parse_http_url(std::string_view text);  // gives it without a final slash
std::string parse_http_header(std::string_view text);

// The URL without its user and password.
std::string without_credentials(std::string_view url);

}  // namespace edgewise
