#include "cli/flags/prometheus_flags.h"

#include <algorithm>

#include "cli/flags/flag_value.h"

namespace edgewise {

void PrometheusFlags::add_to(std::vector<Flag>& flags) {
  add_address_to(flags);
  flags.push_back({"--history", &history, "How far to look back (default 14d)", "DURATION"});
}

void PrometheusFlags::add_address_to(std::vector<Flag>& flags) {
  flags.insert(flags.end(), {{"--prometheus", &url, "Its URL, with any path prefix", "URL"},
                             {"--header", &headers, "Send this to Prometheus", "'NAME: VALUE'"},
                             {"--token-file", &token_file, "A bearer token for Prometheus", "FILE"},
                             {"--ca-file", &ca_file,
                              "The authority that signed Prometheus' certificate", "FILE"}});
}

std::optional<PrometheusSettings> PrometheusFlags::settings() const {
  return url ? std::optional(settings_for_any_url()) : std::nullopt;
}

PrometheusSettings PrometheusFlags::settings_for_any_url() const {
  // Not flag_value, whose message would repeat a secret.
  try {
    PrometheusSettings settings{
        .url = url ? parse_http_url(*url) : "", .token_file = token_file, .ca_file = ca_file};
    std::ranges::transform(headers, std::back_inserter(settings.headers), parse_http_header);
    return settings;
  } catch (const ValueError& error) {
    throw InputError(fmt::format("--prometheus or --header: {}", error.what()));
  }
}

Seconds PrometheusFlags::history_s() const {
  return flag_value("--history", history, [](std::string_view text) {
    const Seconds length_s = parse_duration(text);
    if (length_s < hour_s || length_s > 800 * day_s) {
      throw ValueError("out of range; write a value from 1h to 800d");
    }
    return length_s;
  });
}

}  // namespace edgewise
