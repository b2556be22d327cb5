#include "planner/bound/standing_rules.h"

#include <algorithm>
#include <cmath>

#include "model/calendar.h"
#include "model/scheduling/fit.h"

namespace edgewise {

int least_pods(const Site& site, const History& history, std::size_t tenant) {
  const Tenant& settings = site.tenants[tenant];
  if (!settings.is_kept()) {
    return std::min(std::max(settings.min_replicas, settings.spread), settings.max_replicas);
  }
  if (history.replicas.contains(tenant)) {
    return 0;
  }
  const auto* fixed = std::get_if<CurrentReplicas>(&settings.current);
  return fixed ? fixed->replicas : settings.min_replicas_in_force();
}

int servers_spanned(const Tenant& tenant, int pods) {
  const bool shuns_itself =
      std::ranges::any_of(tenant.anti_affinity, [&](const TenantsByDomain& rule) {
        return rule.topology_key == hostname_key &&
               std::ranges::find(rule.tenants, tenant.name) != rule.tenants.end();
      });
  return shuns_itself ? pods : std::min(tenant.spread, pods);
}

std::vector<int> min_servers_by_minute(const Site& site, const History& history,
                                       const Window& window, Seconds delay_s) {
  const auto all = static_cast<int>(site.servers.size());
  const double minutes = std::ceil((window.end - window.start) / minute_s);
  std::vector<int> counts(static_cast<std::size_t>(minutes), std::min(site.min_servers, all));
  const TimeSpan within{history.start + window.start, history.start + window.end};
  const auto first_minute_from = [&](UnixTime time) {
    return static_cast<std::size_t>(
        std::clamp(std::ceil((time - within.from) / minute_s), 0.0, minutes));
  };
  for (const CalendarWindow& entry : site.calendar) {
    for (const TimeSpan& open : spans_of(entry.schedule, site.timezone, within)) {
      for (std::size_t minute = first_minute_from(open.from + delay_s);
           minute < first_minute_from(open.to); ++minute) {
        counts[minute] = std::max(counts[minute], std::min(entry.min_servers, all));
      }
    }
  }
  return counts;
}

}  // namespace edgewise
