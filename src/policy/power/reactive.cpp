// `reactive`: a node scaler whose headroom, delay and order of servers are searched on the past.
#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "policy/ladder.h"
#include "policy/power/reactive_scaler.h"

namespace edgewise {
namespace {

// The settings other than headroom, and what the fast world makes of them.
struct ReactiveRule {
  Seconds delay_s;
  Thrift thrift;
  int headroom_rung = 1;
  double energy_kwh = 0;

  Choice with_headroom(double servers) const {
    return {"reactive",
            {{"headroom_servers", servers},
             {"delay_s", delay_s},
             {"thrift", thrift_names()[static_cast<int>(thrift)]}}};
  }
};

// The longest delay first.
std::vector<ReactiveRule> rules_to_try(const Site& site) {
  const bool sizes_differ = std::ranges::any_of(site.servers, [&](const Server& server) {
    return server.capacity.cpu != site.servers.front().capacity.cpu;
  });
  std::vector<ReactiveRule> rules;
  for (const int minutes : {60, 30, 15, 5}) {
    rules.push_back({minutes * minute_s, Thrift::per_core});
    if (sizes_differ) {
      rules.push_back({minutes * minute_s, Thrift::per_server});
    }
  }
  return rules;
}

// In quarters of a server at first, and up to the whole site, which keeps every server on.
std::vector<double> headrooms_to_try(const Site& site) {
  std::vector<double> headrooms{0};
  while (headrooms.back() < static_cast<double>(site.servers.size())) {
    const int quarters = std::max(1, static_cast<int>(headrooms.back()));
    headrooms.push_back(headrooms.back() + quarters / 4.0);
  }
  return headrooms;
}

Json fit_reactive(const SitePast& past) {
  // The least headroom that passes is too little: a burst that has to wait for a boot may not have
  // happened in the past.
  constexpr double margin_servers = 0.5;
  const std::vector<double> headrooms = headrooms_to_try(past.site());
  const auto with_enough_headroom = [&](ReactiveRule& rule, Fidelity fidelity) {
    const SiteTrial all_on = past.trial({"always-on"}, fidelity);
    rule.headroom_rung =
        first_passing(static_cast<int>(headrooms.size()) - 1, rule.headroom_rung, [&](int rung) {
          return adds_little(all_on, past.trial(rule.with_headroom(headrooms[rung]), fidelity));
        });
    return rule.with_headroom(headrooms[rule.headroom_rung] + margin_servers);
  };

  std::vector<ReactiveRule> rules = rules_to_try(past.site());
  tbb::parallel_for(std::size_t{0}, rules.size(), [&](std::size_t at) {
    rules[at].energy_kwh =
        past.trial(with_enough_headroom(rules[at], Fidelity::fast), Fidelity::fast).energy_kwh;
  });
  // A longer delay means fewer power cycles, which is worth 1% of the energy.
  const double good_enough_kwh =
      1.01 * std::ranges::min(rules, {}, &ReactiveRule::energy_kwh).energy_kwh;
  ReactiveRule& best = *std::ranges::find_if(
      rules, [&](const ReactiveRule& rule) { return rule.energy_kwh <= good_enough_kwh; });
  return with_enough_headroom(best, Fidelity::exact).settings;
}

std::string describe_reactive(const Json& settings) {
  return fmt::format(
      "A server is started when less than {} of a server is free, and drained and switched off "
      "once it has been spare for {}. "
      "Where servers differ, those that idle on the fewest watts {} are on first.",
      format_percent(settings["headroom_servers"]), format_duration(settings["delay_s"]),
      settings["thrift"] == "per-core" ? "a core" : "in all");
}

}  // namespace

PowerMethod reactive_power() {
  return {.name = "reactive",
          .fit = fit_reactive,
          .describe = describe_reactive,
          .start = start_reactive};
}

}  // namespace edgewise
