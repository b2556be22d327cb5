#include "planner/evaluate/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/scheduling/capacity.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

bool replicas_rise_around(const std::vector<TenantMinute>& minutes, std::size_t minute) {
  const int before = minutes[std::max<std::size_t>(minute, 1) - 1].replicas;
  const int after = minutes[std::min(minute + 1, minutes.size() - 1)].replicas;
  return after > std::min(before, minutes[minute].replicas) || minutes[minute].replicas > before;
}

// The share of the powered servers' CPU that the minute's requests asked for.
double cpu_load(const Site& site, const Recording& recording, std::size_t minute) {
  double work_s = 0;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    work_s += recording.tenants[tenant][minute].requests.offered *
              site.tenants[tenant].service.cpu_per_request_s;
  }
  double cores = 0;
  for (const Server& server : site.servers) {
    cores += to_cores(server.capacity.cpu) * server.speed;
  }
  return work_s /
         (recording.site[minute].server_s * cores / static_cast<double>(site.servers.size()));
}

std::string_view circumstance(const Site& site, const Policy& policy, std::size_t tenant,
                              const Recording& recording, std::size_t minute) {
  const std::vector<TenantMinute>& minutes = recording.tenants[tenant];
  if (minutes[minute].pending_s > 0) {
    // Pods that wait for a server do so in the minutes after its boot began.
    const std::size_t earlier = minute - std::min<std::size_t>(minute, 15);
    const bool booted_lately =
        std::ranges::any_of(std::span(recording.site).subspan(earlier, minute - earlier + 1),
                            [](const SiteMinute& booked) { return booked.boots > 0; });
    return booted_lately
               ? "while pods waited for a server to boot; raise min_servers, or use --power "
                 "always-on"
               : "while pods were Pending on a full site; add servers or lower pod requests";
  }
  if (minutes[minute].replicas >= site.tenants[tenant].max_replicas) {
    return "at replicas.max; raise it";
  }
  if (minutes[minute].at_ceiling) {
    return "while it had all that its share of a full site allows; add servers or raise its "
           "priority";
  }
  const bool all_were_on = recording.site[minute].server_s + 1 >
                           recording.length_of(minute) * static_cast<double>(site.servers.size());
  if (constexpr double crowded = 0.85; cpu_load(site, recording, minute) > crowded) {
    return all_were_on ? "while the whole site was out of CPU; add servers"
                       : "while the servers that were on ran out of CPU; raise min_servers or "
                         "spare_servers";
  }
  const SiteFitting& fitting = *scaler_of(policy.scale[tenant]).site_fitting;
  if (!all_were_on && !fitting.cause_with_servers_off().empty()) {
    return fitting.cause_with_servers_off();
  }
  if (replicas_rise_around(minutes, minute)) {
    return "while demand rose faster than pods could start; raise replicas.min or shorten start-up";
  }
  if (policy.overcommit != as_requested) {
    return "while its pods were too busy, or lost CPU to pods that request more; raise "
           "replicas.min, or use --overcommit none";
  }
  return "while its pods were too busy and no more were asked for; raise replicas.min or the pods' "
         "CPU";
}

}  // namespace

std::string cause_of_miss(const Site& site, const Policy& policy, std::size_t tenant,
                          const Recording& recording, const Window& window) {
  if (auto cause = why_impossible(site, site.tenants[tenant])) {
    return std::move(*cause);
  }
  std::map<std::string_view, double> misses;
  double total = 0;
  for (std::size_t minute = recording.minute_at(window.start);
       minute < recording.minutes() && recording.start_of(minute) < window.end; ++minute) {
    const RequestCounts& requests = recording.tenants[tenant][minute].requests;
    misses[circumstance(site, policy, tenant, recording, minute)] += requests.late + requests.lost;
    total += requests.late + requests.lost;
  }
  const auto most =
      *std::ranges::max_element(misses, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("{:.0f}% of its misses came {}", 100 * most.second / total, most.first);
}

}  // namespace edgewise
