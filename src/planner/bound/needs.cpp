#include "planner/bound/needs.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <cmath>
#include <functional>
#include <set>

#include "model/scheduling/site_fit.h"
#include "planner/bound/standing_rules.h"

namespace edgewise {
namespace {

using ServerSet = boost::dynamic_bitset<>;

// The pods of a tenant or of another workload, with the lowest request that a plan may give them.
struct LeastPods {
  Resources pod;
  ServerSet servers;  // where they may run
  int always = 0;
  int span = 0;               // the servers that those must be on
  double cores_each = 0;      // the most work that one does, if more work needs more pods
  std::vector<int> recorded;  // or else the count in each minute
};

// By then a server that is wanted has finished shutting down and has booted, and the controller has
// had some steps to notice and to try again.
Seconds longest_wait_for_a_server(const Site& site) {
  constexpr Seconds retries_s = 5 * minute_s;
  Seconds longest_s = 0;
  for (const Server& server : site.servers) {
    longest_s = std::max(longest_s, server.may_go_off() ? server.shutdown_s + *server.boot_s : 0);
  }
  return longest_s + retries_s + 4 * site.metrics.interval_s;
}

// A newer pod may still be Pending.
std::vector<int> pods_older_than(Seconds age_s, const Demand& counts, const Window& window,
                                 std::size_t minutes) {
  std::vector<int> pods;
  for (std::size_t minute = 0; minute < minutes; ++minute) {
    const Seconds now = window.start + minute_s * static_cast<double>(minute);
    double least = most_replicas;
    for (std::size_t at = counts.interval_at(now - age_s); at <= counts.interval_at(now); ++at) {
      least = std::min(least, counts.rate(at));
    }
    pods.push_back(static_cast<int>(std::lround(least)));
  }
  return pods;
}

// Its limit bounds its CPU, and each request holds one of its slots through the wait for I/O.
double most_work_of_a_pod(const Tenant& tenant, const Server& server) {
  const Service& service = tenant.service;
  const Seconds cpu_s = service.cpu_per_request_s / server.speed;
  const double computing = service.io_wait_s > 0 ? cpu_s / (cpu_s + service.io_wait_s) : 1;
  return server.speed * std::min({to_cores(tenant.most_cpu_for_requests()),
                                  to_cores(tenant.burst_cpu()) * computing,
                                  to_cores(server.all_cpu() - server.overhead.cpu)});
}

LeastPods pods_like(const Tenant& tenant, const Site& site) {
  LeastPods pods{.pod = tenant.pod.reservation()};
  for (const Server& server : site.servers) {
    const bool may_run = may_run_on(tenant, server);
    pods.servers.push_back(may_run);
    pods.cores_each = std::max(pods.cores_each, may_run ? most_work_of_a_pod(tenant, server) : 0);
  }
  return pods;
}

// The tenants', and then the other workloads'.
std::vector<LeastPods> least_pods_of(const Site& site, const History& history, const Window& window,
                                     std::size_t minutes) {
  std::vector<LeastPods> all;
  const auto follow = [&](const Demand& counts) {
    all.back().recorded = pods_older_than(longest_wait_for_a_server(site), counts, window, minutes);
  };
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    Tenant tenant = site.tenants[index];
    tenant.pod.cpu_request = tenant.least_cpu_request();
    LeastPods& pods = all.emplace_back(pods_like(tenant, site));
    pods.always = least_pods(site, history, index);
    pods.span = servers_spanned(tenant, pods.always);
    if (tenant.is_kept() && history.replicas.contains(index)) {
      follow(history.replicas.at(index));
    }
  }
  for (std::size_t index = 0; index < site.other_pods.size(); ++index) {
    all.push_back(pods_like(as_tenant(site.other_pods[index]), site));
    follow(history.other_pods[index]);
  }
  return all;
}

bool is_confined_to(const LeastPods& pods, const ServerSet& pool) {
  return pods.servers.any() && pods.servers.is_subset_of(pool);
}

// The whole site, and each set of servers to which some pods are confined. The largest come first.
std::vector<ServerSet> pools_of(const Site& site, const std::vector<LeastPods>& all) {
  std::set<ServerSet> distinct{ServerSet(site.servers.size()).set()};
  for (const LeastPods& pods : all) {
    distinct.insert(pods.servers);
  }
  std::vector<ServerSet> pools(distinct.begin(), distinct.end());
  std::ranges::stable_sort(pools, std::greater{},
                           [](const ServerSet& pool) { return pool.count(); });
  return pools;
}

std::vector<std::string> resources_reserved_by(const std::vector<LeastPods>& all) {
  std::vector<std::string> names{"memory", "cpu", "pods"};
  Resources any;
  for (const LeastPods& pods : all) {
    any = most_of_each(any, pods.pod);
  }
  for (const auto& [name, amount] : any.extended) {
    names.push_back(name);
  }
  return names;
}

std::vector<double> offered_in(const ServerSet& pool, const Site& site,
                               const std::function<double(const Server&)>& amount_on) {
  std::vector<double> offered;
  offered.reserve(site.servers.size());
  for (const Server& server : site.servers) {
    offered.push_back(pool[offered.size()] ? std::max(0.0, amount_on(server)) : 0);
  }
  return offered;
}

// Adds to each minute the `least`, and what its work needs.
void add_work_to(ServerNeed& need, const DueWork& work) {
  need.by_minute.resize(work.minutes());
  for (std::size_t minute = 0; minute < work.minutes(); ++minute) {
    need.by_minute[minute] += need.least;
    for (const auto& [tenant, free_cores, per_core] : need.uses) {
      need.by_minute[minute] +=
          per_core * std::max(0.0, work.in(minute)[tenant].or_late - free_cores);
    }
  }
}

ServerNeed need_for_resource(const std::string& name, const ServerSet& pool, const Site& site,
                             const std::vector<LeastPods>& all, const DueWork& work) {
  ServerNeed need{
      .offered = offered_in(pool, site,
                            [&](const Server& server) {
                              return static_cast<double>(server.capacity.amount_of(name));
                            }),
      .by_minute = std::vector<double>(work.minutes())};
  for (std::size_t index = 0; index < all.size(); ++index) {
    const LeastPods& pods = all[index];
    const auto each = static_cast<double>(pods.pod.amount_of(name));
    if (each == 0 || !is_confined_to(pods, pool)) {
      continue;
    }
    need.least += pods.always * each;
    if (pods.recorded.empty() && pods.cores_each > 0) {
      need.uses.push_back({index, pods.always * pods.cores_each, each / pods.cores_each});
    }
    // No SLO keeps these from waiting while their own pool is full, so no larger pool counts them.
    for (std::size_t minute = 0; pods.servers == pool && minute < pods.recorded.size(); ++minute) {
      need.by_minute[minute] += pods.recorded[minute] * each;
    }
  }
  add_work_to(need, work);
  return need;
}

ServerNeed need_for_cores(const ServerSet& pool, const Site& site,
                          const std::vector<LeastPods>& all, const DueWork& work) {
  ServerNeed need{.offered = offered_in(pool, site, [](const Server& server) {
                    return to_cores(server.all_cpu() - server.overhead.cpu) * server.speed;
                  })};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    if (is_confined_to(all[tenant], pool)) {
      need.uses.push_back({tenant, 0, 1});
    }
  }
  add_work_to(need, work);
  return need;
}

// Sums of resources miss that a pod cannot be split. No more pods that are at least as large as
// these fit on a server than of these.
ServerNeed need_for_places(const LeastPods& pods, const Site& site,
                           const std::vector<LeastPods>& all) {
  ServerNeed need{.offered = offered_in(pods.servers, site, [&](const Server& server) {
                    return static_cast<double>(server.capacity.how_many(pods.pod));
                  })};
  for (const LeastPods& other : all) {
    const bool competes = other.pod.holds(pods.pod) && is_confined_to(other, pods.servers);
    need.least += competes ? other.always : 0;
  }
  return need;
}

ServerNeed need_for_spread(const LeastPods& pods, const Site& site) {
  return {.offered = offered_in(pods.servers, site, [](const Server&) { return 1.0; }),
          .least = static_cast<double>(pods.span)};
}

ServerNeed need_for_min_servers(const Site& site, const History& history, const Window& window) {
  const std::vector<int> counts =
      min_servers_by_minute(site, history, window, longest_wait_for_a_server(site));
  return {.offered = std::vector<double>(site.servers.size(), 1),
          .least = static_cast<double>(site.min_servers),
          .by_minute = {counts.begin(), counts.end()}};
}

}  // namespace

std::vector<ServerNeed> needs_of(const Site& site, const History& history, const Window& window,
                                 const DueWork& work) {
  // Each of these takes time in every minute. Leaving the smaller ones out only lowers the bound.
  constexpr std::size_t most_pools = 8;
  const std::vector<LeastPods> all = least_pods_of(site, history, window, work.minutes());
  std::vector<ServerSet> pools = pools_of(site, all);
  pools.resize(std::min(pools.size(), most_pools));

  std::vector<ServerNeed> needs{need_for_min_servers(site, history, window)};
  for (const ServerSet& pool : pools) {
    for (const std::string& name : resources_reserved_by(all)) {
      needs.push_back(need_for_resource(name, pool, site, all, work));
    }
    // The whole site's cores are counted with their watts.
    if (!pool.all()) {
      needs.push_back(need_for_cores(pool, site, all, work));
    }
  }
  for (const LeastPods& pods : all) {
    if (pods.always > 0) {
      needs.push_back(need_for_places(pods, site, all));
      needs.push_back(need_for_spread(pods, site));
    }
  }
  return needs;
}

}  // namespace edgewise
