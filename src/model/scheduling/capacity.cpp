#include "model/scheduling/capacity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace edgewise {
namespace {

double cores_for_one_request(const Site& site, const Tenant& tenant) {
  return std::min(1.0, to_cores(usable_cpu(site, tenant)));
}

double best_speed(const Site& site, const Tenant& tenant) {
  double best = dependable_speed(site, tenant);
  for (const Server& server : site.servers) {
    best = may_run_on(tenant, server) ? std::max(best, server.speed) : best;
  }
  return best;
}

// P(a request that never queues takes longer than `limit_s`).
double share_slower_than(const Site& site, const Tenant& tenant, Seconds limit_s) {
  const Seconds cpu_s = (limit_s - tenant.service.io_wait_s) * cores_for_one_request(site, tenant) *
                        best_speed(site, tenant);
  const auto [mu, sigma] = cpu_time_distribution(tenant.service);
  if (sigma == 0 || cpu_s <= 0) {
    return tenant.service.cpu_per_request_s > cpu_s ? 1 : 0;
  }
  return std::erfc((std::log(cpu_s) - mu) / (sigma * std::numbers::sqrt2)) / 2;
}

}  // namespace

Lognormal cpu_time_distribution(const Service& service) {
  const double variance = std::log1p(service.cv * service.cv);
  return {.mu = std::log(service.cpu_per_request_s) - variance / 2, .sigma = std::sqrt(variance)};
}

double dependable_speed(const Site& site, const Tenant& tenant) {
  double slowest = never;
  for (const Server& server : site.servers) {
    slowest = may_run_on(tenant, server) ? std::min(slowest, server.speed) : slowest;
  }
  return slowest == never ? 1 : slowest;
}

Millicores usable_cpu(const Site& site, const Tenant& tenant) {
  Millicores largest = tenant.pod.nominal_cpu();
  for (const Server& server : site.servers) {
    if (may_run_on(tenant, server)) {
      largest = std::max(largest, server.capacity.cpu);
    }
  }
  return std::min(largest, tenant.most_cpu_for_requests());
}

double saturated_rate(const Site& site, const Tenant& tenant) {
  const Service& service = tenant.service;
  const Seconds cpu_s = service.cpu_per_request_s / dependable_speed(site, tenant);
  const Seconds in_slot_s = cpu_s / cores_for_one_request(site, tenant) + service.io_wait_s;
  return std::min(to_cores(usable_cpu(site, tenant)) / cpu_s,
                  std::min(service.concurrency, service.queue) / in_slot_s);
}

std::int64_t room_for(const Site& site, const Tenant& tenant) {
  if (!tenant.anti_affinity.empty() || !tenant.topology_spread.empty()) {
    const Site alone{.servers = site.servers, .tenants = {tenant}};
    std::vector<ServerObservation> servers = empty_servers(alone);
    return fit_of(alone).fill(0, servers, tenant.max_replicas);
  }
  std::int64_t pods = 0;
  for (const Server& server : site.servers) {
    pods += may_run_on(tenant, server) ? server.capacity.how_many(tenant.pod.reservation()) : 0;
  }
  return pods;
}

bool can_switch_off(const Site& site) {
  return std::ssize(site.servers) > site.min_servers && site.max_power_cycles_per_day > 0 &&
         std::ranges::any_of(site.servers, &Server::may_go_off);
}

UnavoidableMisses unavoidable_misses(const Site& site, const Tenant& tenant) {
  const Seconds timeout_s = tenant.service.timeout_s;
  return {.late = share_slower_than(site, tenant, std::min(tenant.slo.latency_s, timeout_s)),
          .lost = share_slower_than(site, tenant, timeout_s)};
}

std::optional<std::string> why_impossible(const Site& site, const Tenant& tenant) {
  if (room_for(site, tenant) == 0) {
    return fmt::format(
        "its pod (cpu_request {}, memory {}{}) fits no server that it may use; make the pod "
        "smaller "
        "or add a larger server",
        format_cpu(tenant.pod.cpu_request), format_memory(tenant.pod.memory),
        tenant.pod.extended.empty() ? "" : ", and its other `resources`");
  }
  const auto hosts = std::ranges::count_if(
      site.servers, [&](const Server& server) { return may_run_on(tenant, server); });
  if (hosts < tenant.spread) {
    return fmt::format("its spread is {}, but it may use only {} servers; lower spread",
                       tenant.spread, hosts);
  }
  // A lognormal's tail never ends, but a share this small is never seen.
  constexpr double unseen = 1e-9;
  const Service& service = tenant.service;
  const UnavoidableMisses misses = unavoidable_misses(site, tenant);
  const auto too_slow = [&](double share, std::string_view key, Seconds limit_s, double allowed) {
    return fmt::format(
        "no replica count can meet its SLO: the service time averages {:.4g}ms with no queueing, "
        "so {:.3g}% of requests take longer than {} ({}), and {:.3g}% may; raise {} or give the "
        "pod more CPU",
        1e3 * (service.cpu_per_request_s / best_speed(site, tenant) /
                   cores_for_one_request(site, tenant) +
               service.io_wait_s),
        100 * share, key, format_duration(limit_s), 100 * allowed, key);
  };
  const double may_be_late = 1 - tenant.slo.within;
  if (misses.late > may_be_late + unseen && tenant.slo.latency_s <= service.timeout_s) {
    return too_slow(misses.late, "slo.latency", tenant.slo.latency_s, may_be_late);
  }
  const double may_be_lost = std::min(may_be_late, tenant.slo.loss);
  if (misses.lost > may_be_lost + unseen) {
    return too_slow(misses.lost, "service.timeout", service.timeout_s, may_be_lost);
  }
  return std::nullopt;
}

}  // namespace edgewise
