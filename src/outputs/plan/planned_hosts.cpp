#include "outputs/plan/planned_hosts.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/errors.h"
#include "model/spelling.h"
#include "planner/hosting/hosting.h"

namespace edgewise {
namespace {

Resources planned_reservation(const Json& planned) {
  return {.cpu = static_cast<Millicores>(number_at(planned, "cpu_reserved_m", 0, 1e15)),
          .memory = static_cast<Bytes>(number_at(planned, "memory_reserved", 0, 2e15))};
}

// Takes the host's workloads out of `unplaced`. Those that the site no longer has are left out.
Host host_from_plan(const Json& planned, std::map<std::string, std::size_t>& unplaced) {
  Host host{.reserved = planned_reservation(planned)};
  for (const Json& name : value_at(planned, "workloads")) {
    if (const auto workload = unplaced.extract(name.get<std::string>())) {
      host.workloads.push_back(workload.mapped());
    }
  }
  return host;
}

}  // namespace

std::vector<std::string> hosted_names(const Scenario& scenario, const Host& host) {
  std::vector<std::string> names(host.workloads.size());
  std::ranges::transform(host.workloads, names.begin(),
                         [&](std::size_t at) { return scenario.workloads[at].name; });
  return names;
}

Json hosting_json(const Scenario& scenario) {
  Json servers = Json::object();
  for (const Host& host : scenario.hosting.hosts) {
    servers[scenario.site.servers[host.server].name] = {
        {"cpu_reserved_m", host.reserved.cpu},
        {"memory_reserved", host.reserved.memory},
        {"workloads", hosted_names(scenario, host)}};
  }
  return {{"methods",
           {{"placement", scenario.hosting.placement_method},
            {"overcommit", scenario.hosting.overcommit_method}}},
          {"servers", servers}};
}

void reserve_planned_hosts(const Json& plan, Site& site) {
  const Json& hosts = part_of(part_of(plan, "workloads"), "servers");
  for (Server& server : site.servers) {
    if (hosts.contains(server.name)) {
      set_aside(planned_reservation(hosts[server.name]), server);
    }
  }
}

Hosting hosting_from_plan(const Json& plan, const Scenario& scenario) {
  const Json& planned = value_at(plan, "workloads");
  const Json& methods = value_at(planned, "methods");
  Hosting hosting{.placement_method = excerpt(value_at(methods, "placement").get<std::string>()),
                  .overcommit_method = excerpt(value_at(methods, "overcommit").get<std::string>())};
  std::map<std::string, std::size_t> unplaced;
  for (const Workload& workload : scenario.workloads) {
    unplaced.emplace(workload.name, unplaced.size());
  }
  const Json& servers = value_at(planned, "servers");
  for (std::size_t server = 0; server < scenario.site.servers.size(); ++server) {
    if (const std::string& name = scenario.site.servers[server].name; servers.contains(name)) {
      Host host = host_from_plan(servers[name], unplaced);
      host.server = server;
      if (!host.workloads.empty()) {
        hosting.hosts.push_back(std::move(host));
      }
    }
  }
  if (!unplaced.empty()) {
    throw ValueError(fmt::format("workloads: the plan puts '{}' on none of the site's servers",
                                 excerpt(unplaced.begin()->first)));
  }
  return hosting;
}

}  // namespace edgewise
