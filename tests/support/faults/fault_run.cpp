#include "support/faults/fault_run.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "support/faults/random_scenario.h"

namespace edgewise {
namespace {

std::vector<bool> tenants_with_spare_pods(const Site& site, const Policy& policy) {
  std::vector<bool> tenants(site.tenants.size());
  for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    tenants[tenant] = has_spare_pods(site, policy, tenant);
  }
  return tenants;
}

// With the last demand from the start, and nothing that comes and goes. Where the scheduler happens
// to put pods can strand the room of almost one on each server, so each is that much smaller here.
Watts watts_without_faults(FaultScenario scenario, Policy policy) {
  constexpr Seconds settled_after_s = 8 * hour_s;
  Millicores largest_pod = 0;
  for (const Tenant& tenant : scenario.site.tenants) {
    largest_pod = std::max(largest_pod, tenant.pod.cpu_request);
  }
  for (Server& server : scenario.site.servers) {
    server.capacity.cpu -= largest_pod;
  }
  scenario.demand = {{0, scenario.demand.back().rates}};
  scenario.faults.clear();
  scenario.has_tested_servers = true;
  std::erase_if(scenario.other_workloads,
                [](const OtherWorkload& other) { return other.until != never; });
  FaultRun run(std::move(scenario), std::move(policy));
  run.run_until(settled_after_s);
  return run.cluster().idle_watts();
}

// Spare pods make no room for the pods of a tenant that has none. Where a site has both, the
// order in which they were placed can keep one more server on.
Watts watts_lost_to_mixing(const FaultScenario& scenario, const Policy& policy) {
  const std::vector<bool> tenants = tenants_with_spare_pods(scenario.site, policy);
  const bool is_mixed = std::ranges::min(tenants) != std::ranges::max(tenants);
  const auto idle = [](const Server& server) { return server.power.idle; };
  return is_mixed ? std::ranges::max(scenario.site.servers | std::views::transform(idle)) : 0;
}

// A line for each server, and one for the pods that have none.
std::vector<std::string> describe(const FaultCluster& cluster) {
  std::vector<std::string> lines;
  for (std::size_t node = 0; node < cluster.nodes.size(); ++node) {
    const Server& server = cluster.scenario->site.servers[node];
    lines.push_back(fmt::format("{} ({}) is {}:", server.name, format_cpu(server.capacity.cpu),
                                cluster.nodes[node].mark.stage_name()));
  }
  lines.emplace_back("Pending:");
  std::map<std::pair<std::size_t, std::size_t>, int> counts;
  for (const FaultCluster::Pod& pod : cluster.pods) {
    ++counts[{pod.node.value_or(cluster.nodes.size()), pod.workload}];
  }
  for (const auto& [place, count] : counts) {
    const OtherWorkload& spec = cluster.workloads[place.second].spec;
    lines[place.first] += fmt::format(" {} x {} ({})", count, spec.name, format_cpu(spec.cpu));
  }
  return lines;
}

bool is_at_rest(const FaultCluster& cluster) {
  return std::ranges::all_of(cluster.nodes, [](const FaultCluster::Node& node) {
    return node.mark.surges.empty() &&
           (node.machine.power() == Machine::Power::off || !node.is_cordoned);
  });
}

}  // namespace

FaultRun::FaultRun(FaultScenario scenario, Policy policy, const ControlOptions& options)
    : scenario_(std::move(scenario)),
      policy_(std::move(policy)),
      options_(options),
      plant_(scenario_, tenants_with_spare_pods(scenario_.site, policy_)) {}

// `run` stores every fourth step. Most of those are never read, so they are left out here.
bool FaultRun::is_worth_storing(const Decision& decision, Seconds now) const {
  const Seconds period_s = 4 * scenario_.site.metrics.interval_s;
  const auto is_near = [&](const Fault& fault) {
    return now < fault.from && fault.from <= now + period_s;
  };
  return !decision.nodes.empty() ||
         (std::fmod(now, period_s) == 0 && std::ranges::any_of(scenario_.faults, is_near));
}

void FaultRun::step(Seconds now) {
  if (plant_.has_lost_its_controller() || !controller_) {
    controller_.emplace(scenario_.site, policy_, Json::parse(stored_), options_);
  }
  const Decision& decision = controller_->step(plant_.observe_at(now), now);
  reasons_.resize(decision.servers.size());
  std::ranges::transform(decision.servers, reasons_.begin(), &ServerReport::why);
  problems_.resize(decision.problems.size());
  std::ranges::transform(decision.problems, problems_.begin(), &Notice::code);
  plant_.apply(decision);
  if (plant_.can_be_controlled() && is_worth_storing(decision, now)) {
    stored_ = controller_->state().dump();
  }
}

void FaultRun::restart_with(const ControlOptions& options) {
  options_ = options;
  controller_.reset();
}

void FaultRun::run_until(Seconds time) {
  while (cluster().now < time) {
    const Seconds now = cluster().now + scenario_.site.metrics.interval_s;
    plant_.run_until(now);
    if (plant_.can_be_controlled()) {
      step(now);
    }
  }
}

FaultOutcome run_random_faults(std::uint64_t seed) {
  // A server that has had its power cycles stays on for a day, and then the others must follow.
  constexpr Seconds longest_recovery_s = day_s + 8 * hour_s;
  constexpr std::size_t lines_of_trace = 40;
  const auto [scenario, policy] = random_scenario(seed);
  const Seconds calm_from = scenario.demand.back().from;
  FaultRun run(scenario, policy);
  try {
    run.run_until(calm_from + minute_s);
    const Watts planned =
        watts_without_faults(scenario, policy) + watts_lost_to_mixing(scenario, policy);
    while (run.cluster().idle_watts() > planned || !is_at_rest(run.cluster())) {
      if (run.cluster().now > calm_from + longest_recovery_s) {
        throw BrokenInvariant(fmt::format("the site stays at {} W, and not the plan's {} W: {}",
                                          run.cluster().idle_watts(), planned,
                                          fmt::join(run.reasons(), "; ")));
      }
      run.forget_failed_wake_tests();
      run.run_until(run.cluster().now + 5 * minute_s);
    }
    return {run.cluster().now};
  } catch (const BrokenInvariant& error) {
    const std::span trace(run.trace());
    const std::span last = trace.last(std::min(trace.size(), lines_of_trace));
    FaultOutcome outcome{run.cluster().now, error.what(), {last.begin(), last.end()}};
    std::ranges::move(describe(run.cluster()), std::back_inserter(outcome.trace));
    return outcome;
  }
}

}  // namespace edgewise
