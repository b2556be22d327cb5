#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

// The flags of the commands that ask Prometheus without a site file.
struct PrometheusFlags {
  std::optional<std::string> url;
  std::vector<std::string> headers;
  std::string token_file;
  std::string ca_file;
  std::string history = "14d";

  void add_to(std::vector<Flag>& flags);
  void add_address_to(std::vector<Flag>& flags);  // all but --history
  std::optional<PrometheusSettings> settings() const;
  PrometheusSettings settings_for_any_url() const;  // which is empty if none was given
  Seconds history_s() const;
};

}  // namespace edgewise
