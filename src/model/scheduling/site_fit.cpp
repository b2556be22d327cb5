#include "model/scheduling/site_fit.h"

#include <algorithm>
#include <limits>

namespace edgewise {
namespace {

const std::string* label_of(const Server& server, const std::string& key) {
  const auto found = server.labels.find(key);
  if (found != server.labels.end()) {
    return &found->second;
  }
  return key == hostname_key ? &server.name : nullptr;
}

// A tenant that is not in the site, as when one is tuned alone, has no pods to count.
std::vector<std::size_t> tenants_named(const Site& site, const std::vector<std::string>& names) {
  std::vector<std::size_t> tenants;
  for (const std::string& name : names) {
    if (const auto found = std::ranges::find(site.tenants, name, &Tenant::name);
        found != site.tenants.end()) {
      tenants.push_back(found - site.tenants.begin());
    }
  }
  return tenants;
}

class Topologies {
 public:
  explicit Topologies(const Site& site) : site_(&site) {}

  // Over all servers, or only those that are open to a tenant.
  PodCount count(const TenantsByDomain& rule, const Tenant* open_to) {
    std::vector<const std::string*> values;
    for (const Server& server : site_->servers) {
      const bool counts = open_to == nullptr || is_open_to(*open_to, server);
      values.push_back(counts ? label_of(server, rule.topology_key) : nullptr);
    }
    all_.push_back(topology_of(rule.topology_key, values));
    return {all_.size() - 1, tenants_named(*site_, rule.tenants)};
  }

  std::vector<Topology> take() { return std::move(all_); }

 private:
  const Site* site_;
  std::vector<Topology> all_;
};

}  // namespace

bool is_open_to(const Tenant& tenant, const Server& server) {
  const auto& groups = tenant.server_groups;
  return (server.dedicated.empty() || server.dedicated == tenant.name) &&
         (groups.empty() || std::ranges::find(groups, server.group) != groups.end()) &&
         std::ranges::all_of(tenant.topology_spread, [&](const TopologySpread& rule) {
           return label_of(server, rule.pods.topology_key) != nullptr;
         });
}

bool may_run_on(const Tenant& tenant, const Server& server) {
  return is_open_to(tenant, server) && server.capacity.holds(tenant.pod.reservation());
}

Fit fit_of(const Site& site) {
  Topologies topologies(site);
  std::vector<PodKind> kinds;
  for (const Tenant& tenant : site.tenants) {
    PodKind kind{.requests = tenant.pod.reservation()};
    for (const Server& server : site.servers) {
      kind.is_open.push_back(may_run_on(tenant, server) ? 1 : 0);
    }
    for (const TenantsByDomain& rule : tenant.anti_affinity) {
      kind.anti_affinity.push_back(topologies.count(rule, nullptr));
    }
    for (const TopologySpread& rule : tenant.topology_spread) {
      // A domain that is always empty has the same effect as too few domains: the skew is counted
      // from zero.
      const bool has_empty_domain = rule.empty_domains > 0 && !rule.honors_taints;
      kind.spread.push_back(
          {.pods = topologies.count(rule.pods, &tenant),
           .max_skew = rule.max_skew,
           .min_domains = has_empty_domain ? std::numeric_limits<int>::max() : rule.min_domains,
           .honors_taints = rule.honors_taints});
    }
    kinds.push_back(std::move(kind));
  }
  std::vector<Resources> capacities(site.servers.size());
  std::ranges::transform(site.servers, capacities.begin(), &Server::capacity);
  return {std::move(capacities), topologies.take(), std::move(kinds)};
}

std::vector<ServerObservation> empty_servers(const Site& site) {
  std::vector<ServerObservation> servers(site.servers.size());
  for (ServerObservation& server : servers) {
    server.pods.resize(site.tenants.size());
  }
  return servers;
}

}  // namespace edgewise
