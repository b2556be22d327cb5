#include "planner/evaluate/eased_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/scheduling/capacity.h"
#include "planner/hosting/hosting.h"

namespace edgewise {
namespace {

// `ease` sets the keys of each tenant that it concerns. `what` is followed by their names.
SiteChange eased_for_tenants(const Site& site, std::string_view what, std::string drawback,
                             const std::function<void(std::size_t, SiteChange&)>& ease) {
  SiteChange change{.drawback = std::move(drawback)};
  std::vector<std::string> names;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const std::size_t before = change.set.size();
    ease(tenant, change);
    if (change.set.size() > before) {
      names.push_back(site.tenants[tenant].name);
    }
  }
  change.what = fmt::format("{} {}", what, names_or_count(names, "tenants"));
  return change;
}

// The fewest pods that its placement rules leave it, whatever its `replicas.min`.
int fewest_by_placement(const Tenant& tenant) {
  return std::max({1, tenant.spread, tenant.min_available});
}

// Whether fewer pods than its minimum could have served its quietest hour.
bool could_do_with_fewer(const Scenario& scenario, std::size_t index) {
  const Tenant& tenant = scenario.site.tenants[index];
  const double requests_an_hour =
      (tenant.fewest_replicas() - 1) * saturated_rate(scenario.site, tenant) * hour_s;
  for (Seconds end = hour_s; end <= scenario.held_out.warm_up; end += hour_s) {
    if (scenario.history.demand[index].requests_between(end - hour_s, end) < requests_an_hour) {
      return !tenant.is_kept();
    }
  }
  return false;
}

SiteChange eased_minimums(const Scenario& scenario, bool of_fixed_counts, std::string_view what,
                          std::string drawback) {
  const auto ease = [&](std::size_t index, SiteChange& change) {
    const Tenant& tenant = scenario.site.tenants[index];
    if (tenant.has_fixed_count() == of_fixed_counts &&
        tenant.min_replicas > fewest_by_placement(tenant) && could_do_with_fewer(scenario, index)) {
      change.set_min_replicas(tenant, fewest_by_placement(tenant));
    }
  };
  return eased_for_tenants(scenario.site, what, std::move(drawback), ease);
}

// A minimum that is no higher than these rules is there for their sake, and goes with them.
SiteChange eased_spreads(const Scenario& scenario) {
  const auto ease = [&](std::size_t index, SiteChange& change) {
    const Tenant& tenant = scenario.site.tenants[index];
    if (tenant.spread > 1) {
      change.set_key(tenant, "spread", "1");
      change.needs_in_cluster("take any rule that spreads its pods out of each such Deployment");
    }
    int fewest = tenant.min_replicas;
    if (fewest > 1 && fewest <= fewest_by_placement(tenant) &&
        could_do_with_fewer(scenario, index)) {
      fewest = 1;
      change.set_min_replicas(tenant, fewest);
    }
    // Without a surge, a drain takes one of the pods away.
    const int left_by_a_drain = tenant.drain == Drain::surge ? fewest : fewest - 1;
    if (tenant.min_available > left_by_a_drain) {
      change.set_key(tenant, "min_available", std::to_string(left_by_a_drain));
      change.needs_in_cluster("lower minAvailable in each such tenant's PodDisruptionBudget");
    }
  };
  return eased_for_tenants(
      scenario.site, "no spread, or a lower min_available, for",
      "All of a tenant's pods may then be on one server, and it is down for minutes if that fails.",
      ease);
}

SiteChange with_taints_honoured(const Site& site) {
  const auto ease = [&](std::size_t index, SiteChange& change) {
    const Tenant& tenant = site.tenants[index];
    for (std::size_t at = 0; at < tenant.topology_spread.size(); ++at) {
      if (!tenant.topology_spread[at].honors_taints) {
        change.set_key(tenant, fmt::format("topology_spread.{}.node_taints_policy", at + 1),
                       "Honor");
        change.needs_in_cluster("set nodeTaintsPolicy in each such Deployment's constraints");
      }
    }
  };
  return eased_for_tenants(site, "nodeTaintsPolicy: Honor in the hard spread of",
                           "Pods are then spread only over the servers that are on.", ease);
}

// KRR's rule for a request: the peak and 15%.
SiteChange with_memory_as_measured(const Site& site) {
  constexpr double margin = 1.15;
  constexpr double worth_a_restart = 0.8;
  constexpr double mebibyte = 0x1p20;
  const auto ease = [&](std::size_t index, SiteChange& change) {
    const Tenant& tenant = site.tenants[index];
    const auto peak = static_cast<double>(tenant.observed.peak_memory.value_or(0));
    const double enough = mebibyte * std::ceil(margin * peak / mebibyte);
    if (peak > 0 && enough <= worth_a_restart * static_cast<double>(tenant.pod.memory)) {
      change.set_key(tenant, "pod.memory", format_memory(static_cast<Bytes>(enough)));
      change.needs_in_cluster("lower the memory request in each such Deployment");
    }
  };
  return eased_for_tenants(site, "memory requests 15% above the measured peak for",
                           "A pod that outgrows its request is the first to be evicted when its "
                           "server runs short of memory.",
                           ease);
}

// A server that hosts workloads stays on for them.
SiteChange without_keep_on(const Scenario& scenario) {
  SiteChange change{.drawback = "Any of them may then be off at any time.",
                    .in_cluster_first = {"move whatever they are kept on for to other servers"}};
  std::vector<std::string> groups;
  const Site as_written = site_without_hosting(scenario);
  for (const Server& server : as_written.servers) {
    if (server.keep_on && server.boot_s && (groups.empty() || groups.back() != server.group)) {
      groups.push_back(server.group);
      change.set.push_back(fmt::format("servers.{}.keep_on=false", server.group));
    }
  }
  change.what = "no keep_on for the servers of " + names_or_count(groups, "groups");
  return change;
}

// The default comes first, as the last step gives up far more than the others.
SiteChange with_fewer_servers_on(const Site& site) {
  if (site.min_servers == 1) {
    return {};
  }
  const int fewer = site.min_servers > Site().min_servers ? Site().min_servers : 1;
  return {fmt::format("min_servers: {}", fewer),
          {fmt::format("min_servers={}", fewer)},
          fewer == 1 ? "If the only server that is on fails, every tenant is down until another "
                       "has booted, and only an edgewise that runs elsewhere can start one."
                     : "Less is left running if a server fails in quiet hours."};
}

SiteChange with_fewer_spare_servers(const Site& site) {
  if (site.spare_servers == 0) {
    return {};
  }
  const int fewer = site.spare_servers > 1 ? 1 : 0;
  return {fmt::format("spare_servers: {}", fewer),
          {fmt::format("spare_servers={}", fewer)},
          fewer == 0 ? "The pods of a server that fails may have to wait for another to boot."
                     : "There is then room for the pods of only one server that fails."};
}

}  // namespace

std::vector<SiteChange> eased_rules(const Scenario& scenario) {
  const Site& site = scenario.site;
  std::vector<SiteChange> changes{
      with_memory_as_measured(site),
      with_taints_honoured(site),
      eased_minimums(scenario, false, "a lower replicas.min for",
                     "In quiet hours fewer pods are there to take a burst, or to carry on when "
                     "one fails."),
      eased_minimums(scenario, true, "scaling instead of a fixed count for",
                     "Pods then start and stop every day, which the service must be able to bear."),
      eased_spreads(scenario),
      without_keep_on(scenario),
      with_fewer_servers_on(site),
      with_fewer_spare_servers(site)};
  std::erase_if(changes, [](const SiteChange& change) { return change.set.empty(); });
  return changes;
}

std::optional<SiteChange> eased_slos(const Scenario& scenario, const SiteTrial& fitted) {
  constexpr double notably_more = 1.1;
  const double hours = scenario.held_out.warm_up / hour_s;
  const auto ease = [&](std::size_t index, SiteChange& change) {
    const Tenant& tenant = scenario.site.tenants[index];
    const Slo& slo = tenant.slo;
    if (forced_choice(tenant) ||
        fitted.tenants[index].pod_hours < notably_more * tenant.fewest_replicas() * hours) {
      return;
    }
    const Seconds latency_s = std::min(2 * slo.latency_s, tenant.service.timeout_s);
    if (latency_s > slo.latency_s) {
      change.set_key(tenant, "slo.latency", format_duration(latency_s));
      // What production saw is still of the old limit.
      if (tenant.observed.within && !tenant.observed.within_latency_s) {
        change.set_key(tenant, "observed.within_latency", format_duration(slo.latency_s));
      }
    }
    // One nine less, but no less than the default.
    const double within = std::max(Slo().within, 1 - 10 * (1 - slo.within));
    if (within < slo.within) {
      change.set_key(tenant, "slo.within", format_percent(within));
    }
  };
  SiteChange change = eased_for_tenants(scenario.site, "a looser SLO for",
                                        "Users then wait longer for their answers.", ease);
  return change.set.empty() ? std::nullopt : std::optional(std::move(change));
}

}  // namespace edgewise
