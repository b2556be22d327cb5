// No cell needs quoting: the site file's rule for names sees to that.
#include "outputs/plan/event_files.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace edgewise {
namespace {

// To the millisecond, without trailing zeros; empty for a time that was not reached.
std::string time_cell(Seconds time) {
  return time == never ? "" : fmt::format("{}", std::round(time * 1e3) / 1e3);
}

std::string replicas_csv(const Site& site, const Recording& recording) {
  std::string csv = "time_s,tenant,replicas\n";
  for (const auto& [time, tenant, replicas] : recording.replica_events) {
    csv += fmt::format("{},{},{}\n", time_cell(time), site.tenants[tenant].name, replicas);
  }
  return csv;
}

std::string pods_csv(const Site& site, const Result& result) {
  std::string csv = "pod,tenant,server,cpu_request_m,placed_s,ready_s,stopped_s,gone_s\n";
  for (const PodLife& pod : result.recording.pods) {
    csv += fmt::format("{},{},{},{},{},{},{},{}\n", pod.number, site.tenants[pod.tenant].name,
                       site.servers[pod.server].name, result.policy.cpu_requests[pod.tenant],
                       time_cell(pod.placed), time_cell(pod.ready), time_cell(pod.stopped),
                       time_cell(pod.gone));
  }
  return csv;
}

std::string servers_csv(const Site& site, const Recording& recording) {
  constexpr std::array state_names{"on", "booting", "off"};
  std::string csv = "time_s,server,state\n";
  for (const auto& [time, server, state] : recording.server_events) {
    csv += fmt::format("{},{},{}\n", time_cell(time), site.servers[server].name,
                       state_names[static_cast<int>(state)]);
  }
  return csv;
}

std::string intervals_csv(const Site& site, const Recording& recording) {
  std::string csv = "time_s,tenant,requests,within,lost,replicas\n";
  for (std::size_t minute = 0; minute < recording.minutes(); ++minute) {
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      const TenantMinute& row = recording.tenants[tenant][minute];
      csv += fmt::format("{},{},{:.0f},{:.0f},{:.0f},{}\n", time_cell(recording.start_of(minute)),
                         site.tenants[tenant].name, row.requests.offered, row.requests.within,
                         row.requests.lost, row.replicas);
    }
  }
  return csv;
}

}  // namespace

OutputFiles event_files(const Site& site, const Result& result) {
  return {{"events/replicas.csv", replicas_csv(site, result.recording)},
          {"events/pods.csv", pods_csv(site, result)},
          {"events/servers.csv", servers_csv(site, result.recording)},
          {"events/intervals.csv", intervals_csv(site, result.recording)}};
}

}  // namespace edgewise
