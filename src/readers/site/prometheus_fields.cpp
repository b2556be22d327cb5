#include "readers/site/prometheus_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace edgewise {
namespace {

bool holds_control_code(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

}  // namespace

std::optional<PrometheusSettings> read_prometheus_settings(const Field& field,
                                                           const std::filesystem::path& folder) {
  field.secret().allow_keys({"url", "headers", "token_file", "ca_file", "timeout"});
  PrometheusSettings settings;
  const Field headers = field["headers"].secret();
  for (const std::string& name : headers.keys()) {
    // With no space after its colon, a whole header is one key, and its path would show the value.
    if (name.find(':') != std::string::npos) {
      headers.reject("put a space after each colon");
    } else if (headers[name].is_map()) {
      headers[name].allow_keys({"env"});
      settings.header_variables.emplace_back(
          name, headers[name].required("env", "API_KEY").text().value_or(""));
    } else if (const auto header = headers[name].read([&](std::string_view value) {
                 return parse_http_header(fmt::format("{}: {}", name, value));
               })) {
      settings.headers.push_back(*header);
    }
  }
  if (const auto file = field["token_file"].text()) {
    settings.token_file = folder / *file;
  }
  if (const auto file = field["ca_file"].text()) {
    settings.ca_file = folder / *file;
  }
  settings.timeout_s =
      field["timeout"].read(parse_duration, "100ms", "1h").value_or(settings.timeout_s);
  const auto url = field.required("url", "http://localhost:9090").secret().read(parse_http_url);
  settings.url = url.value_or("");
  return url ? std::optional(settings) : std::nullopt;
}

std::string parse_http_url(std::string_view text) {
  if ((!text.starts_with("http://") && !text.starts_with("https://")) ||
      text.find_first_of(" ?#") != std::string_view::npos || holds_control_code(text)) {
    throw ValueError(
        "write http:// or https://, the host and any path prefix, with no '?' or '#', such as "
        "http://localhost:9090/prometheus");
  }
  return std::string(text.substr(0, text.find_last_not_of('/') + 1));
}

std::string parse_http_header(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  if (name.empty() || name == text || !std::ranges::all_of(name, is_plain) ||
      holds_control_code(text)) {
    throw ValueError("write a header on one line, such as 'X-Scope-OrgID: shop'");
  }
  return std::string(text);
}

std::string without_credentials(std::string_view url) {
  // The last '@' anywhere, because people leave a '/' in a password unescaped.
  const std::size_t host = url.rfind('@');
  if (host == std::string_view::npos) {
    return std::string(url);
  }
  return fmt::format("{}//{}", url.substr(0, url.find("//")), url.substr(host + 1));
}

}  // namespace edgewise
