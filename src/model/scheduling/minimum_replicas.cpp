#include "model/scheduling/minimum_replicas.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "model/scheduling/site_fit.h"

namespace edgewise {
namespace {

using TenantSet = std::vector<std::size_t>;
using ServerSet = std::vector<std::size_t>;  // in rising order

Resources least_reservation(const Tenant& tenant) {
  Resources pod = tenant.pod.reservation();
  pod.cpu = tenant.least_cpu_request();
  return pod;
}

std::string resource_amount_text(const std::string& resource, double amount) {
  if (resource == "cpu") {
    return fmt::format("{:.6g} cores", amount / 1000);
  }
  if (resource == "memory") {
    return fmt::format("{:.6g}Gi of memory", amount / 0x1p30);
  }
  return fmt::format("{:.0f} {}", amount, resource == "pods" ? "pod slots" : resource);
}

std::string_view remedy_for_lack_of(const std::string& resource) {
  if (resource == "cpu") {
    return "lower replicas.min or the pods' CPU requests, or add servers";
  }
  if (resource == "memory") {
    return "lower replicas.min or pod.memory, or add servers";
  }
  return resource == "pods" ? "lower replicas.min, raise max_pods, or add servers"
                            : "lower replicas.min or pod.resources, or add servers";
}

// Anti-affinity binds both sides, and need be given on only one.
bool keep_apart(const Tenant& one, const Tenant& other, const std::string& topology_key) {
  const auto avoids = [&](const Tenant& owner, const Tenant& avoided) {
    return std::ranges::any_of(owner.anti_affinity, [&](const TenantsByDomain& rule) {
      return rule.topology_key == topology_key &&
             std::ranges::find(rule.tenants, avoided.name) != rule.tenants.end();
    });
  };
  return avoids(one, other) || avoids(other, one);
}

// Conditions that every placement of the fewest pods must meet.
class MinimumsCheck {
 public:
  explicit MinimumsCheck(const Site& site) : site_(&site) {
    for (const Tenant& tenant : site.tenants) {
      const Resources& pod = pods_.emplace_back(least_reservation(tenant));
      ServerSet& hosts = hosts_.emplace_back();
      for (std::size_t server = 0; server < site.servers.size(); ++server) {
        if (is_open_to(tenant, site.servers[server]) && site.servers[server].capacity.holds(pod)) {
          hosts.push_back(server);
        }
      }
      for (const auto& [name, amount] : pod.extended) {
        resources_.insert(name);
      }
    }
  }

  // Tenants that are confined to some servers must fit on those.
  std::optional<Refusal> refusal_among(const TenantSet& tenants) const {
    std::set<ServerSet> pools{hosts_of(tenants)};
    for (const std::size_t tenant : tenants) {
      pools.insert(hosts_[tenant]);
    }
    for (const ServerSet& pool : pools) {
      TenantSet confined = tenants;
      std::erase_if(confined, [&](std::size_t tenant) {
        return !std::ranges::includes(pool, hosts_[tenant]);
      });
      for (const std::string& resource : resources_) {
        if (auto refusal = lack_of(resource, confined)) {
          return refusal;
        }
      }
    }
    for (const std::size_t owner : tenants) {
      for (const TenantsByDomain& rule : site_->tenants[owner].anti_affinity) {
        if (auto refusal = too_few_domains(owner, rule.topology_key, tenants)) {
          return refusal;
        }
      }
    }
    return std::nullopt;
  }

 private:
  ServerSet hosts_of(const TenantSet& tenants) const {
    std::set<std::size_t> servers;
    for (const std::size_t tenant : tenants) {
      servers.insert(hosts_[tenant].begin(), hosts_[tenant].end());
    }
    return {servers.begin(), servers.end()};
  }

  Refusal refusal_of(const TenantSet& tenants, const std::string& need) const {
    std::vector<std::string> counts;
    for (const std::size_t tenant : tenants) {
      counts.push_back(fmt::format("{} of {}", site_->tenants[tenant].fewest_replicas(),
                                   site_->tenants[tenant].name));
    }
    return {tenants, fmt::format("the minimum replicas ({}) cannot fit, even with every server on: "
                                 "they need {}",
                                 fmt::join(counts, ", "), need)};
  }

  std::optional<Refusal> lack_of(const std::string& resource, TenantSet tenants) const {
    const auto size_of = [&](std::size_t tenant) { return pods_[tenant].amount_of(resource); };
    std::erase_if(tenants, [&](std::size_t tenant) { return size_of(tenant) == 0; });
    if (auto refusal = too_little_in_all(resource, tenants)) {
      return refusal;
    }
    // What is left over on a server is of no use to a pod that is larger.
    while (!tenants.empty()) {
      const std::int64_t smallest = size_of(std::ranges::min(tenants, {}, size_of));
      if (auto refusal = too_few_places(resource, smallest, tenants)) {
        return refusal;
      }
      std::erase_if(tenants, [&](std::size_t tenant) { return size_of(tenant) == smallest; });
    }
    return std::nullopt;
  }

  // The sums are doubles, as the amounts that a site file allows would overflow an integer.
  std::optional<Refusal> too_little_in_all(const std::string& resource,
                                           const TenantSet& tenants) const {
    double needed = 0;
    for (const std::size_t tenant : tenants) {
      needed += static_cast<double>(pods_[tenant].amount_of(resource)) *
                site_->tenants[tenant].fewest_replicas();
    }
    double available = 0;
    for (const std::size_t server : hosts_of(tenants)) {
      available += static_cast<double>(site_->servers[server].capacity.amount_of(resource));
    }
    if (needed <= available) {
      return std::nullopt;
    }
    return refusal_of(
        tenants,
        fmt::format("{}{}, and the servers that they may use have {}; {}",
                    resource_amount_text(resource, needed),
                    resource == "cpu" ? " at the lowest requests that a plan may give" : "",
                    resource_amount_text(resource, available), remedy_for_lack_of(resource)));
  }

  std::optional<Refusal> too_few_places(const std::string& resource, std::int64_t size,
                                        const TenantSet& tenants) const {
    std::int64_t needed = 0;
    for (const std::size_t tenant : tenants) {
      needed += site_->tenants[tenant].fewest_replicas();
    }
    std::int64_t places = 0;
    for (const std::size_t server : hosts_of(tenants)) {
      places += std::min(site_->servers[server].capacity.amount_of(resource) / size, needed);
    }
    if (needed <= places) {
      return std::nullopt;
    }
    return refusal_of(
        tenants,
        fmt::format("{} places with at least {}, and the servers that they may use have {}; {}",
                    needed, resource_amount_text(resource, static_cast<double>(size)), places,
                    remedy_for_lack_of(resource)));
  }

  // Of `owner` and those of the tenants that keep apart from it and from one another.
  std::optional<Refusal> too_few_domains(std::size_t owner, const std::string& key,
                                         const TenantSet& tenants) const {
    const std::vector<Tenant>& all = site_->tenants;
    TenantSet apart{owner};
    for (const std::size_t other : tenants) {
      if (other != owner && std::ranges::all_of(apart, [&](std::size_t member) {
            return keep_apart(all[member], all[other], key);
          })) {
        apart.push_back(other);
      }
    }
    std::ranges::sort(apart);
    int needed = 0;
    for (const std::size_t tenant : apart) {
      needed += keep_apart(all[tenant], all[tenant], key) ? all[tenant].fewest_replicas() : 1;
    }
    std::set<std::string> domains;
    for (const std::size_t server : hosts_of(apart)) {
      const Server& host = site_->servers[server];
      const auto label = host.labels.find(key);
      if (label == host.labels.end() && key != hostname_key) {
        return std::nullopt;  // the rule does not bind there
      }
      domains.insert(label == host.labels.end() ? host.name : label->second);
    }
    if (needed <= std::ssize(domains)) {
      return std::nullopt;
    }
    return refusal_of(apart, fmt::format("{} values of {} for their anti_affinity, and the servers "
                                         "that they may use have {}; lower replicas.min, remove "
                                         "that rule, or add servers",
                                         needed, key, domains.size()));
  }

  const Site* site_;
  std::vector<Resources> pods_;  // these two for each tenant
  std::vector<ServerSet> hosts_;
  std::set<std::string> resources_{"cpu", "memory", "pods"};
};

}  // namespace

std::vector<Refusal> minimums_that_cannot_fit(const Site& site) {
  const MinimumsCheck check(site);
  TenantSet all(site.tenants.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Refusal> refusals;
  for (const std::size_t tenant : all) {
    if (auto refusal = check.refusal_among({tenant})) {
      refusals.push_back(std::move(*refusal));
    }
  }
  if (auto refusal = refusals.empty() ? check.refusal_among(all) : std::nullopt) {
    refusals.push_back(std::move(*refusal));
  }
  return refusals;
}

}  // namespace edgewise
