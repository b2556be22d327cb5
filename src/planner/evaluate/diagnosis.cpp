#include "planner/evaluate/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

bool was_out_of_cpu(const Site& site, const Recording& recording, std::size_t minute) {
  constexpr double crowded = 0.85;
  return cpu_load(site, recording, minute) > crowded;
}

// Pods that wait for a server do so in the minutes after its boot began.
bool has_booted_lately(const Site& site, const Recording& recording, std::size_t minute) {
  const Seconds boot_s =
      std::ranges::max_element(site.servers, {}, &Server::boot_s)->boot_s.value_or(0);
  const auto lately = static_cast<std::size_t>(std::max(15.0, std::ceil(boot_s / minute_s)));
  const std::size_t earlier = minute - std::min(minute, lately);
  return std::ranges::any_of(std::span(recording.site).subspan(earlier, minute - earlier + 1),
                             [](const SiteMinute& booked) { return booked.boots > 0; });
}

bool were_all_on(const Site& site, const Recording& recording, std::size_t minute) {
  return recording.site[minute].server_s + 1 >
         recording.length_of(minute) * static_cast<double>(site.servers.size());
}

struct Circumstance {
  Shortage shortage;
  std::string_view words;
};

Circumstance circumstance(const Site& site, const Policy& policy, std::size_t tenant,
                          const Recording& recording, std::size_t minute) {
  using enum Shortage;
  const std::vector<TenantMinute>& minutes = recording.tenants[tenant];
  if (minutes[minute].pending_s > 0) {
    if (has_booted_lately(site, recording, minute)) {
      return {
          servers_on,
          "while pods waited for a server to boot; raise min_servers, or use --power always-on"};
    }
    return {servers, "while pods were Pending on a full site; add servers or lower pod requests"};
  }
  if (minutes[minute].replicas >= site.tenants[tenant].max_replicas) {
    return {pods_allowed, "at replicas.max; raise it"};
  }
  if (minutes[minute].at_ceiling) {
    return {servers, site.tenants[tenant].priority == 1
                         ? "while it had all that its share of a full site allows; add servers"
                         : "while it had all that its share of a full site allows; add servers or "
                           "raise its priority"};
  }
  const bool all_were_on = were_all_on(site, recording, minute);
  if (was_out_of_cpu(site, recording, minute)) {
    if (all_were_on) {
      return {servers, "while the whole site was out of CPU; add servers"};
    }
    return {servers_on,
            "while the servers that were on ran out of CPU; raise min_servers or spare_servers"};
  }
  const SiteFitting& fitting = *scaler_of(policy.scale[tenant]).site_fitting;
  if (!all_were_on && !fitting.cause_with_servers_off().empty()) {
    return {servers_on, fitting.cause_with_servers_off()};
  }
  if (replicas_rise_around(minutes, minute)) {
    return {pods_ready,
            "while demand rose faster than pods could start; raise replicas.min or shorten "
            "start-up"};
  }
  if (policy.overcommit != as_requested) {
    return {pods_ready,
            "while its pods were too busy, or lost CPU to pods that request more; raise "
            "replicas.min, or use --overcommit none"};
  }
  return {pods_ready,
          "while its pods were too busy and no more were asked for; raise replicas.min or the "
          "pods' CPU"};
}

// The share of the tenant's late and lost requests that came in each minute that had any.
std::map<std::size_t, double> misses_by_minute(std::size_t tenant, const Recording& recording,
                                               const Window& window) {
  std::map<std::size_t, double> shares;
  double total = 0;
  for (std::size_t minute = recording.minute_at(window.start);
       minute < recording.minutes() && recording.start_of(minute) < window.end; ++minute) {
    const RequestCounts& requests = recording.tenants[tenant][minute].requests;
    if (const double misses = requests.late + requests.lost; misses > 0) {
      total += shares[minute] = misses;
    }
  }
  for (auto& [minute, share] : shares) {
    share /= total;
  }
  return shares;
}

}  // namespace

std::string cause_of_miss(const Site& site, const Policy& policy, std::size_t tenant,
                          const Recording& recording, const Window& window) {
  if (auto cause = why_impossible(site, site.tenants[tenant])) {
    return std::move(*cause);
  }
  std::map<std::string_view, double> shares;
  for (const auto& [minute, share] : misses_by_minute(tenant, recording, window)) {
    shares[circumstance(site, policy, tenant, recording, minute).words] += share;
  }
  const auto most =
      *std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("{:.0f}% of its misses came {}", 100 * most.second, most.first);
}

std::string cause_without_hint(const std::string& cause) {
  return cause.substr(0, cause.rfind(';'));
}

std::vector<Shortage> shortages_of(const Site& site, const Policy& policy, std::size_t tenant,
                                   const Recording& recording, const Window& window) {
  std::map<Shortage, double> shares;
  for (const auto& [minute, share] : misses_by_minute(tenant, recording, window)) {
    const Shortage plain = circumstance(site, policy, tenant, recording, minute).shortage;
    shares[plain] += share;
    // A scaler that was fitted to a tight site asks for few pods, so a lack of servers can hide
    // behind any cause. Behind the tenant's own maximum, it shows in their CPU.
    const Shortage hidden =
        were_all_on(site, recording, minute) ? Shortage::servers : Shortage::servers_on;
    if (plain != hidden &&
        (plain != Shortage::pods_allowed || was_out_of_cpu(site, recording, minute))) {
      shares[hidden] += share;
    }
  }
  constexpr double fair_part = 0.2;
  std::vector<Shortage> shortages;
  for (const auto& [shortage, share] : shares) {
    if (share >= fair_part) {
      shortages.push_back(shortage);
    }
  }
  return shortages;
}

}  // namespace edgewise
