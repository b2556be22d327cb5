#include "readers/site/late_query.h"

#include <fmt/format.h>

#include <cstdlib>

namespace edgewise {

std::string fault_of_late_query(const Tenant& tenant) {
  const std::string& query = tenant.queries.late;
  const std::size_t matcher = std::min(query.find("{le="), query.find(",le="));
  const std::size_t quote = query.find('"', matcher);
  if (quote == std::string::npos) {
    return "";
  }
  // By Prometheus' convention a name gives its unit. Meshes and Envoy count in milliseconds.
  const double edge = std::strtod(query.c_str() + quote + 1, nullptr);
  const bool is_in_seconds = query.find("_seconds") != std::string::npos;
  const Seconds edge_s = is_in_seconds ? edge : edge / 1000;
  if (!std::isfinite(edge_s) || edge_s <= tenant.slo.latency_s * (1 + 1e-9)) {
    return "";
  }
  return fmt::format(
      "queries.late counts the requests slower than {}, and so misses some that break its SLO of "
      "{}; give its `le` an edge of the histogram at or below that",
      format_duration(edge_s), format_duration(tenant.slo.latency_s));
}

}  // namespace edgewise
