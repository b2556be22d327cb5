#include "policy/tuning/power_tuning.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/power.h"
#include "policy/power/server_selection.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

// In eighths of a server at first, and up to the whole site, which keeps every server on.
std::vector<double> headrooms_to_try(const Site& site) {
  std::vector<double> headrooms{0, 0.125, 0.25, 0.375, 0.5};
  while (headrooms.back() < static_cast<double>(site.servers.size())) {
    const int quarters = std::max(1, static_cast<int>(headrooms.back()));
    headrooms.push_back(headrooms.back() + quarters / 4.0);
  }
  return headrooms;
}

// The energy of a mean boot. The search charges it a second time for each boot, to stand for wear.
double boot_kwh(const Site& site) {
  double joules = 0;
  for (const Server& server : site.servers) {
    joules += boot_joules(server);
  }
  return joules / static_cast<double>(site.servers.size()) / joules_per_kwh;
}

bool leaves_feedback_to_node_scaler(const Choice& scale) {
  return scaler_of(scale).feedback == Feedback::by_node_scaler;
}

// The error budgets on which the node scaler acts, by tenant.
Json feedback_settings(const SitePast& past) {
  Json feedback = Json::object();
  for (std::size_t tenant = 0; tenant < past.site().tenants.size(); ++tenant) {
    if (leaves_feedback_to_node_scaler(past.policy().scale[tenant])) {
      feedback[past.site().tenants[tenant].name] =
          ErrorBudget::fit(past.site(), past.history(), tenant);
    }
  }
  return feedback;
}

}  // namespace

Json tune_power(const SitePast& past, const NodeScalerGrid& grid, Effort effort) {
  const Site& site = past.site();
  const Json feedback = feedback_settings(past);
  const bool has_feedback = !feedback.empty();
  const Json recurring = RecurringPods::fit(site, past.history());
  const std::vector<double> headrooms = headrooms_to_try(site);
  const auto settings_of = [&](const ParameterSearch::Setting& setting) {
    Json settings = {{"headroom_servers", headrooms[setting.safety]},
                     {efficiency_key, efficiency_names()[setting.parameters.back()]}};
    settings.update(grid.settings(setting.parameters));
    if (has_feedback) {
      settings["feedback"] = feedback;
    }
    if (!recurring.empty()) {
      settings["recurring"] = recurring;
    }
    return settings;
  };
  const auto trial_with = [&](Choice power) {
    Policy policy = past.policy();
    policy.power = std::move(power);
    return past.fast_trial(policy);
  };
  SiteTrial unswitched = trial_with({all_on});
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    if (leaves_feedback_to_node_scaler(past.policy().scale[tenant])) {
      unswitched.tenants[tenant].margins = feedback_margins;
    }
  }

  const double wear_kwh = boot_kwh(site);
  const bool sizes_differ = std::ranges::any_of(site.servers, [&](const Server& server) {
    const Server& first = site.servers.front();
    return server.capacity.cpu != first.capacity.cpu || server.speed != first.speed;
  });
  ParameterSearch::Space space{
      .value_counts = grid.value_counts,
      .safety_levels = static_cast<int>(headrooms.size()),
      .trial = [&](const ParameterSearch::Setting& setting) {
        const SiteTrial trial = trial_with({grid.method, settings_of(setting)});
        return ParameterSearch::Outcome{harm_of(unswitched, trial),
                                        trial.energy_kwh + wear_kwh * trial.boots};
      }};
  space.value_counts.push_back(sizes_differ ? 2 : 1);
  ParameterSearch::Setting first{.parameters = grid.likely, .safety = has_feedback ? 1 : 3};
  first.parameters.push_back(0);
  ParameterSearch search(std::move(space), first);
  // Even a rough fit tries both kinds of efficiency: the wrong one can hide the whole saving.
  std::vector<ParameterSearch::Parameters> points{first.parameters};
  if (sizes_differ) {
    points.push_back(first.parameters);
    points.back().back() = static_cast<int>(Efficiency::per_server);
  }
  search.try_points(points, 1);
  if (effort == Effort::full) {
    search.refine(1);
  }
  // The least headroom that passes is too little: a burst that has to wait for a boot may not have
  // happened in the past. Feedback makes up for such a burst afterwards.
  return with_more_headroom(settings_of(search.best(1).setting), has_feedback ? 0 : 0.5);
}

Choice plain_reactive_choice(const SitePast& past) {
  Choice choice{"reactive",
                {{"headroom_servers", 0.5}, {efficiency_key, "per-core"}, {"delay_s", 900}}};
  if (Json feedback = feedback_settings(past); !feedback.empty()) {
    choice.settings["feedback"] = std::move(feedback);
  }
  return choice;
}

Json with_more_headroom(Json settings, double servers) {
  settings["headroom_servers"] = settings["headroom_servers"].get<double>() + servers;
  return settings;
}

// With feedback a node scaler adds caution by itself, so half as much is tried.
std::array<double, 2> headroom_increases(const Json& settings) {
  return settings.contains("feedback") ? std::array{0.125, 0.375} : std::array{0.25, 0.75};
}

std::string describe_efficiency(const Json& settings) {
  return fmt::format("Where servers differ, those that {} are on first.{}{}",
                     settings[efficiency_key] == "per-core" ? "work on the fewest watts a core"
                                                            : "idle on the fewest watts",
                     settings.contains("feedback")
                         ? " More CPU is kept on while any tenant is over its error budget."
                         : "",
                     settings.contains("recurring")
                         ? " Servers are started ahead of the other pods that recur."
                         : "");
}

}  // namespace edgewise
