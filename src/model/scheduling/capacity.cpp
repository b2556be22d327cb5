#include "model/scheduling/capacity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/cgroups.h"

namespace edgewise {
namespace {

Millicores largest_server_cpu(const Site& site, const Tenant& tenant) {
  Millicores largest = tenant.pod.nominal_cpu();
  for (const Server& server : site.servers) {
    if (may_run_on(tenant, server)) {
      largest = std::max(largest, server.capacity.cpu);
    }
  }
  return largest;
}

// While its pod has quota left.
double cores_for_one_request(const Site& site, const Tenant& tenant) {
  return std::min(1.0, to_cores(largest_server_cpu(site, tenant)));
}

// The CPU time that a request gets within `length_s` in an idle pod, if it comes `left_s` before
// the end of a period.
Seconds cpu_within(Seconds length_s, Seconds left_s, double cores, Seconds quota_s) {
  const auto in_one_period = [&](Seconds part_s) { return std::min(part_s * cores, quota_s); };
  const Seconds later_s = std::max(0.0, length_s - left_s);
  const Seconds in_quotas_s = in_one_period(std::min(length_s, left_s)) +
                              std::floor(later_s / cfs_period_s) * in_one_period(cfs_period_s) +
                              in_one_period(std::fmod(later_s, cfs_period_s));
  // It can overrun in the first period and in the last, but must pay back in any between.
  return std::min(length_s * cores, in_quotas_s + 2 * cfs_overrun_s);
}

double best_speed(const Site& site, const Tenant& tenant) {
  double best = dependable_speed(site, tenant);
  for (const Server& server : site.servers) {
    best = may_run_on(tenant, server) ? std::max(best, server.speed) : best;
  }
  return best;
}

double share_above(Seconds limit_s, Seconds mean_s, double cv) {
  const auto [mu, sigma] = lognormal_with(mean_s, cv);
  if (sigma == 0 || limit_s <= 0 || mean_s == 0) {
    return mean_s > limit_s + 1e-9 ? 1 : 0;
  }
  return std::erfc((std::log(limit_s) - mu) / (sigma * std::numbers::sqrt2)) / 2;
}

// P(a request that never queues computes for longer than `limit_s`), wherever in a period it comes.
double share_computing_longer_than(const Site& site, const Tenant& tenant, Seconds limit_s) {
  constexpr int phases = 50;
  const double cores = cores_for_one_request(site, tenant);
  const double speed = best_speed(site, tenant);
  double sum = 0;
  for (int phase = 0; phase < phases; ++phase) {
    const Seconds left_s = cfs_period_s * (phase + 0.5) / phases;
    const Seconds cpu_s = cpu_within(limit_s, left_s, cores, cfs_quota_s(tenant));
    sum += share_above(cpu_s * speed, tenant.service.cpu_per_request_s, tenant.service.cv);
  }
  return sum / phases;
}

// The same with its wait for I/O. A wait that varies is rounded down to a step, so the share is
// never too high.
double share_slower_than(const Site& site, const Tenant& tenant, Seconds limit_s) {
  const Service& service = tenant.service;
  if (service.io_cv == 0 || service.io_wait_s == 0) {
    return share_computing_longer_than(site, tenant, limit_s - service.io_wait_s);
  }
  constexpr int steps = 100;
  const auto waits_longer = [&](int step) {
    return share_above(limit_s * step / steps, service.io_wait_s, service.io_cv);
  };
  double share = waits_longer(steps);
  for (int step = 0; step < steps; ++step) {
    share += (waits_longer(step) - waits_longer(step + 1)) *
             share_computing_longer_than(site, tenant, limit_s * (steps - step) / steps);
  }
  return share;
}

}  // namespace

Lognormal lognormal_with(double mean, double cv) {
  const double variance = std::log1p(cv * cv);
  return {.mu = std::log(mean) - variance / 2, .sigma = std::sqrt(variance)};
}

double dependable_speed(const Site& site, const Tenant& tenant) {
  double slowest = never;
  for (const Server& server : site.servers) {
    slowest = may_run_on(tenant, server) ? std::min(slowest, server.speed) : slowest;
  }
  return slowest == never ? 1 : slowest;
}

Millicores usable_cpu(const Site& site, const Tenant& tenant) {
  return std::min(largest_server_cpu(site, tenant), tenant.most_cpu_for_requests());
}

Millicores usable_burst_cpu(const Site& site, const Tenant& tenant) {
  return std::min(largest_server_cpu(site, tenant), tenant.burst_cpu());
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
        "no replica count can meet its SLO: even with no queueing, {:.3g}% of requests take "
        "longer than {} ({}), and {:.3g}% may. The service time averages {:.4g}ms{}; raise {} or "
        "give the pod more CPU",
        100 * share, key, format_duration(limit_s), 100 * allowed,
        1e3 * (service.cpu_per_request_s / best_speed(site, tenant) /
                   cores_for_one_request(site, tenant) +
               service.io_wait_s),
        tenant.most_cpu_for_requests() < 1000 ? " before cpu_limit throttles it" : "", key);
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
