#include "outputs/findings/hosts.h"

#include <fmt/format.h>

#include "io/number_text.h"
#include "planner/hosting/hosting.h"

namespace edgewise {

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
      hosting.hosts.size(), share_text(held_out_overload(scenario)));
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
         share_text(use.within_reservation), share_text(use.overload)});
  }
  return table;
}

}  // namespace edgewise
