#include "outputs/report/hosting_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/errors.h"
#include "model/spelling.h"
#include "outputs/report/packing_text.h"
#include "planner/hosting/hosting.h"

namespace edgewise {
namespace {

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

double held_out_overload(const Scenario& scenario) {
  double sum = 0;
  for (const Host& host : scenario.hosting.hosts) {
    sum += held_out_use(scenario, host).overload;
  }
  return sum / static_cast<double>(scenario.hosting.hosts.size());
}

std::string hosting_sentence(const Scenario& scenario) {
  const Hosting& hosting = scenario.hosting;
  return fmt::format(
      "Workloads: {}, placed by {} with overcommit {}, keep {} of the servers on. They needed more "
      "CPU than their server has in {} of the held-out server-intervals.",
      scenario.workloads.size(), hosting.placement_method, hosting.overcommit_method,
      hosting.hosts.size(), packing::share_text(held_out_overload(scenario)));
}

TextTable hosts_table(const Scenario& scenario) {
  TextTable table{.headings = {"Host", "Workloads", "Reserved cores", "Reserved GiB", "Mean cores",
                               "Peak cores", "Within reservation", "Overload"}};
  for (const Host& host : scenario.hosting.hosts) {
    const HostUse use = held_out_use(scenario, host);
    table.rows.push_back(
        {scenario.site.servers[host.server].name, std::to_string(host.workloads.size()),
         fmt::format("{:.2f}", to_cores(host.reserved.cpu)),
         fmt::format("{:.1f}", static_cast<double>(host.reserved.memory) / 0x1p30),
         fmt::format("{:.2f}", use.mean_cores), fmt::format("{:.2f}", use.peak_cores),
         packing::share_text(use.within_reservation), packing::share_text(use.overload)});
  }
  return table;
}

Plot hosted_cores_plot(const Scenario& scenario) {
  constexpr std::size_t most_points = 1000;
  constexpr std::size_t most_lines = 30;
  Plot plot{.title = "The workloads' CPU on each server", .y_label = "cores", .steps = true};
  for (const auto& [server, cores] : scenario.history.hosted_cores) {
    const std::size_t first = cores.interval_at(scenario.held_out.start);
    const std::size_t step = (cores.intervals() - first + most_points - 1) / most_points;
    PlotLine& line = plot.lines.emplace_back(PlotLine{.name = scenario.site.servers[server].name});
    plot.x.clear();
    for (std::size_t at = first; at < cores.intervals(); ++at) {
      if ((at - first) % step == 0) {
        plot.x.push_back(scenario.history.start + cores.start_of(at));
        line.values.emplace_back(0);
      }
      line.values.back() = std::max(*line.values.back(), cores.rate(at));
    }
    if (plot.lines.size() == most_lines) {
      break;
    }
  }
  return plot;
}

// Takes the host's workloads out of `unplaced`. Those that the site no longer has are left out.
Resources planned_reservation(const Json& planned) {
  return {.cpu = static_cast<Millicores>(number_at(planned, "cpu_reserved_m", 0, 1e15)),
          .memory = static_cast<Bytes>(number_at(planned, "memory_reserved", 0, 2e15))};
}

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

void add_hosting_to_plan(const Scenario& scenario, Json& plan) {
  if (!scenario.hosting.hosts.empty()) {
    plan["workloads"] = hosting_json(scenario);
  }
}

void add_hosting_to_summary(const Scenario& scenario, Json& summary) {
  if (scenario.hosting.hosts.empty()) {
    return;
  }
  Json json = hosting_json(scenario);
  json["overload"] = held_out_overload(scenario);
  for (const Host& host : scenario.hosting.hosts) {
    const HostUse use = held_out_use(scenario, host);
    json["servers"][scenario.site.servers[host.server].name].update(
        {{"mean_cores", use.mean_cores},
         {"peak_cores", use.peak_cores},
         {"within_reservation", use.within_reservation},
         {"overload", use.overload}});
  }
  summary["workloads"] = json;
}

void add_hosting_to_report(const Scenario& scenario, ReportPage& page) {
  if (scenario.hosting.hosts.empty()) {
    return;
  }
  TextTable names{.headings = {"Host", "Runs"}};
  for (const Host& host : scenario.hosting.hosts) {
    names.rows.push_back({scenario.site.servers[host.server].name,
                          fmt::format("{}", fmt::join(hosted_names(scenario, host), ", "))});
  }
  page.sections.insert(page.sections.end() - 1, {.heading = "Workloads",
                                                 .paragraphs = {hosting_sentence(scenario)},
                                                 .tables = {hosts_table(scenario), names},
                                                 .plots = {hosted_cores_plot(scenario)}});
}

std::string hosting_text(const Scenario& scenario) {
  return scenario.hosting.hosts.empty() ? ""
                                        : fmt::format("\n{}\n{}\n", to_text(hosts_table(scenario)),
                                                      hosting_sentence(scenario));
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
