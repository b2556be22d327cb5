#include "support/faults/random_scenario.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "policy/forecast/feature_tracker.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "policy/scale/static.h"
#include "world/random.h"

namespace edgewise {
namespace {

constexpr Seconds time_with_faults_s = 12 * hour_s;
constexpr Seconds cpu_a_request_s = 0.1;

// So large a budget never makes a method more cautious.
Json idle_feedback() {
  return {{"requests", 1e15}, {"unavoidable", {{"late", 0}, {"lost", 0}}}};
}

class RandomDraws {
 public:
  explicit RandomDraws(std::uint64_t seed) : stream_(seed, 0, Purpose::arrival) {}

  bool chance(double share) { return stream_.uniform() < share; }
  double between(double least, double most) { return std::lerp(least, most, stream_.uniform()); }
  std::size_t below(std::size_t count) { return stream_() % count; }
  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }
  // Short spells are as likely as long ones.
  Seconds duration(Seconds least_s, Seconds most_s) {
    return std::round(std::exp(between(std::log(least_s), std::log(most_s))));
  }

 private:
  RandomStream stream_;
};

void add_servers(RandomDraws& draws, Site& site) {
  const std::size_t count = 3 + draws.below(5);
  const std::size_t large = draws.chance(0.3) ? 1 + draws.below(2) : 0;
  const auto boot_s = draws.one_of<Seconds>({30, 60, 120, 300});
  for (std::size_t index = 0; index < count; ++index) {
    const bool is_large = index < large;
    site.servers.push_back(
        {.name = fmt::format("server-{}", index),
         .group = is_large ? "large" : "small",
         .capacity = {.cpu = is_large ? 8000 : 4000, .memory = Bytes{1} << 34, .pods = 110},
         .power = {.idle = is_large ? 150.0 : 50.0, .peak = is_large ? 350.0 : 150.0, .standby = 2},
         .boot_s = boot_s});
  }
  site.min_servers = draws.one_of({1, 2, 2});
  site.min_off_s = draws.one_of<Seconds>({0, 0, 30 * minute_s});
  site.max_power_cycles_per_day = draws.one_of({4, most_power_cycles, most_power_cycles});
}

void add_tenant(RandomDraws& draws, bool is_per_server, Site& site, std::vector<Choice>& scale) {
  const std::string name = fmt::format("tenant-{}", site.tenants.size());
  const auto cpu = is_per_server ? 250 : draws.one_of<Millicores>({250, 500, 1000});
  const auto startup_s = draws.one_of<Seconds>({5, 20, 60});
  Tenant& tenant = site.tenants.emplace_back();
  tenant.name = tenant.deployment = name;
  tenant.service = {
      .cpu_per_request_s = cpu_a_request_s, .startup_min_s = startup_s, .startup_max_s = startup_s};
  tenant.pod.cpu_limit = tenant.pod.cpu_request = cpu;
  tenant.min_replicas = draws.one_of({1, 2});
  tenant.max_replicas = is_per_server ? 60 : draws.one_of({4, 8, 16});
  tenant.slo.latency_s = 5;
  if (is_per_server) {
    scale.push_back(plain_per_server(draws.one_of({0.5, 1.0})));
  } else if (draws.chance(0.2)) {
    tenant.max_replicas = tenant.min_replicas;
    scale.push_back(static_choice(tenant.min_replicas));
  } else if (draws.chance(0.4)) {
    scale.push_back({"hpa", hpa_settings(60, tenant.min_replicas, std::nullopt)});
  } else {
    scale.push_back(plain_kpa(0.6 * to_cores(cpu) / cpu_a_request_s, draws.one_of({0, 300})));
  }
  tenant.drain =
      !is_per_server && tenant.min_replicas > 1 && draws.chance(0.3) ? Drain::evict : Drain::surge;
}

// A forecast that goes by the latest sample alone.
Choice as_forecast(Choice power) {
  std::vector<double> weights(FeatureTracker::feature_count);
  weights[1] = 1;
  const Json forecast = {{"from_s", 0}, {"to_s", hour_s}, {"weights", weights}};
  power.method = "forecast";
  power.settings.update(
      {{"start", forecast}, {"keep", forecast}, {"memory", FeatureTracker({}).state()}});
  return power;
}

void add_demand(RandomDraws& draws, FaultScenario& scenario) {
  const std::vector<Tenant>& tenants = scenario.site.tenants;
  for (Seconds from = 0; from < time_with_faults_s; from += draws.duration(minute_s, 2 * hour_s)) {
    FaultScenario::Demand& demand = scenario.demand.emplace_back();
    demand.from = from;
    const double level = std::pow(draws.between(0, 1), 3);
    for (const Tenant& tenant : tenants) {
      const double most_cores =
          std::min(tenant.max_replicas, 16) * to_cores(tenant.pod.cpu_request);
      demand.rates.push_back(level * draws.between(0, 1) * most_cores / cpu_a_request_s);
    }
  }
  scenario.demand.push_back({time_with_faults_s, std::vector(tenants.size(), 0.5)});
}

void add_other_workloads(RandomDraws& draws, FaultScenario& scenario) {
  using Kind = OtherWorkload::Kind;
  if (draws.chance(0.5)) {
    scenario.other_workloads.push_back({"edgewise", Kind::controller, 20, 2});
  }
  for (std::size_t left = draws.below(7); left > 0; --left) {
    OtherWorkload other{.name = fmt::format("guest-{}", left),
                        .kind = draws.one_of({Kind::service, Kind::service, Kind::job,
                                              Kind::local_data, Kind::gated}),
                        .cpu = draws.one_of<Millicores>({100, 1000, 3500, 7000}),
                        .from = std::round(draws.between(0, time_with_faults_s))};
    other.until =
        std::min(time_with_faults_s, other.from + draws.duration(5 * minute_s, 4 * hour_s));
    if (draws.chance(0.3)) {
      other.only_on = draws.below(scenario.site.servers.size());
    }
    scenario.other_workloads.push_back(std::move(other));
  }
}

// Each run has only some kinds of fault, so that rare pairs meet often.
void add_faults(RandomDraws& draws, FaultScenario& scenario) {
  std::vector<Fault::Kind> kinds;
  for (std::size_t left = 1 + draws.below(8); left > 0; --left) {
    kinds.push_back(
        static_cast<Fault::Kind>(draws.below(static_cast<std::size_t>(Fault::last) + 1)));
  }
  for (std::size_t left = 5 + draws.below(40); left > 0; --left) {
    Fault fault{.kind = kinds[draws.below(kinds.size())]};
    if (fault.kind < Fault::first_of_the_site) {
      fault.target =
          draws.below(fault.kind < Fault::first_of_a_tenant ? scenario.site.servers.size()
                                                            : scenario.site.tenants.size());
    }
    // Half of them come while the site answers a change of demand.
    fault.from = std::round(draws.chance(0.5)
                                ? draws.between(0, time_with_faults_s)
                                : scenario.demand[draws.below(scenario.demand.size() - 1)].from +
                                      draws.duration(10, 20 * minute_s));
    const bool is_of_the_site = fault.kind >= Fault::first_of_the_site;
    fault.until =
        std::min(time_with_faults_s,
                 fault.from + draws.duration(20, is_of_the_site ? hour_s / 2 : 2 * hour_s));
    if (fault.from + 20 <= fault.until) {
      scenario.faults.push_back(fault);
    }
  }
}

}  // namespace

Choice plain_kpa(double rate_a_pod, Seconds hold_s) {
  return {"kpa",
          {{"min_replicas", 1},
           {"first_replicas", 1},
           {"hold_s", hold_s},
           {"feedback", idle_feedback()},
           {"rate_per_pod", rate_a_pod},
           {"window_s", minute_s},
           {"panic_ratio", 2}}};
}

Choice plain_per_server(double pods_a_core) {
  return {"per-server", {{"pods_per_core", pods_a_core}}};
}

Choice plain_reactive(const Site& site, const std::vector<Choice>& scale, double headroom_servers,
                      Seconds delay_s) {
  Choice power{
      "reactive",
      {{"headroom_servers", headroom_servers}, {"thrift", "per-core"}, {"delay_s", delay_s}}};
  for (std::size_t tenant = 0; tenant < scale.size(); ++tenant) {
    if (scaler_of(scale[tenant]).feedback == Feedback::by_node_scaler) {
      power.settings["feedback"][site.tenants[tenant].name] = idle_feedback();
    }
  }
  return power;
}

std::pair<FaultScenario, Policy> random_scenario(std::uint64_t seed) {
  using Manner = PowerSwitch::Manner;
  RandomDraws draws(seed);
  FaultScenario scenario{.site = {.metrics = {.lag_s = 0}}, .seed = seed};
  add_servers(draws, scenario.site);
  std::vector<Choice> scale;
  const bool has_per_server = draws.chance(0.25);
  RandomDraws own_draws(~seed);  // so that the other draws of a seed stay as they are
  for (std::size_t left = 1 + draws.below(4); left > 0; --left) {
    const bool is_like_the_first = scale.empty() || own_draws.chance(0.8);
    add_tenant(draws, has_per_server && is_like_the_first, scenario.site, scale);
  }
  // Spare pods would fill each server that is started for another tenant's headroom, so beside
  // other tenants they take less than half.
  const auto is_per_server = [](const Choice& choice) { return choice.method == "per-server"; };
  if (!std::ranges::all_of(scale, is_per_server)) {
    std::ranges::replace_if(scale, is_per_server, plain_per_server(0.5));
  }
  Policy policy = policy_with_scalers(scenario.site, scale);
  const double headroom_servers = draws.one_of({0.0, 0.25, 0.5});
  policy.power =
      plain_reactive(scenario.site, scale, headroom_servers, draws.one_of<Seconds>({60, 300, 900}));
  if (draws.chance(0.15)) {
    policy.power = as_forecast(policy.power);
  }

  PowerSwitch& power_switch = scenario.power_switch;
  power_switch.manner = draws.one_of({Manner::tells_state, Manner::refuses, Manner::ignores});
  power_switch.shutdown_s = draws.one_of<Seconds>({10, 40, 120});
  power_switch.not_ready_after_s = draws.one_of<Seconds>({5, 50});
  add_demand(draws, scenario);
  add_other_workloads(draws, scenario);
  add_faults(draws, scenario);
  scenario.has_tested_servers = own_draws.chance(0.5);
  return {std::move(scenario), std::move(policy)};
}

}  // namespace edgewise
