#pragma once

#include <gmock/gmock.h>

#include "support/faults/fault_run.h"
#include "support/faults/random_scenario.h"
#include "support/sites.h"

namespace edgewise {

// The whole controller on a simulated cluster, whose invariants hold throughout. Five servers of
// four cores boot in two minutes. The tenant has a pod of one core for every five requests a
// second.
class FaultSite : public testing::Test {
 protected:
  using Kind = Fault::Kind;
  using Stage = PowerMark::Stage;

  FaultSite() {
    scenario.site.metrics.lag_s = 0;
    scenario.site.tenants[0].max_replicas = 16;
  }

  void rate_from(Seconds time, double rate) {
    scenario.demand.push_back({time, scenario.demand.back().rates});
    scenario.demand.back().rates[0] = rate;
  }

  void run_until(Seconds time) {
    if (!run) {
      Policy policy = policy_with_scalers(scenario.site, scale);
      policy.power = plain_reactive(scenario.site, scale, 0, minute_s);
      run.emplace(scenario, policy, options);
    }
    run->run_until(time);
  }

  const FaultCluster& cluster() const { return run->cluster(); }

  int servers_on() const {
    return static_cast<int>(std::ranges::count_if(cluster().nodes, [](const auto& node) {
      return node.machine.power() != Machine::Power::off;
    }));
  }

  int ready(std::size_t workload = 0) const {
    return cluster().pods_of(workload, [](const FaultCluster::Pod& pod) { return pod.is_ready; });
  }

  // Of the lines in the trace.
  int times(std::string_view text) const {
    return static_cast<int>(std::ranges::count_if(
        run->trace(), [&](const std::string& line) { return line.find(text) != line.npos; }));
  }

  // The one that is left on once the site has settled.
  static constexpr std::size_t last_server = 0;
  static constexpr Seconds settled = 30 * minute_s;

  FaultScenario scenario{.site = test_site(5), .demand = {{0, {5}}}};
  std::vector<Choice> scale{plain_kpa(5, 0)};
  ControlOptions options;
  std::optional<FaultRun> run;
};

}  // namespace edgewise
