#include "policy/tuning/power_tuning.h"

#include <fmt/format.h>

#include <algorithm>

#include "policy/power/server_selection.h"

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

// A boot's energy counts twice in the search, once for the wear.
double boot_kwh(const Site& site) {
  double joules = 0;
  for (const Server& server : site.servers) {
    joules += server.boot_joules();
  }
  return joules / static_cast<double>(site.servers.size()) / joules_per_kwh;
}

// For each tenant whose pods follow the servers.
Json feedback_of_followers(const SitePast& past) {
  Json feedback = Json::object();
  for (std::size_t tenant = 0; tenant < past.site().tenants.size(); ++tenant) {
    if (follows_servers(past.policy().scale[tenant])) {
      feedback[past.site().tenants[tenant].name] =
          ErrorBudget::fit(past.site(), past.history(), tenant);
    }
  }
  return feedback;
}

}  // namespace

Json tune_power(const SitePast& past, const PowerKnobs& knobs, Effort effort) {
  const Site& site = past.site();
  const bool has_feedback = pods_follow_servers(past.policy());
  const std::vector<double> headrooms = headrooms_to_try(site);
  const auto settings_of = [&](const KnobSearch::Setting& setting) {
    Json settings = {{"headroom_servers", headrooms[setting.rung]},
                     {"thrift", thrift_names()[setting.shape.back()]}};
    settings.update(knobs.settings(setting.shape));
    if (has_feedback) {
      settings["feedback"] = feedback_of_followers(past);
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
    if (follows_servers(past.policy().scale[tenant])) {
      unswitched.tenants[tenant].margins = feedback_margins;
    }
  }

  const double wear_kwh = boot_kwh(site);
  const bool sizes_differ = std::ranges::any_of(site.servers, [&](const Server& server) {
    const Server& first = site.servers.front();
    return server.capacity.cpu != first.capacity.cpu || server.speed != first.speed;
  });
  KnobSearch::Space space{.positions = knobs.positions,
                          .rungs = static_cast<int>(headrooms.size()),
                          .trial = [&](const KnobSearch::Setting& setting) {
                            const SiteTrial trial =
                                trial_with({knobs.method, settings_of(setting)});
                            return KnobSearch::Outcome{harm_of(unswitched, trial),
                                                       trial.energy_kwh + wear_kwh * trial.boots};
                          }};
  space.positions.push_back(sizes_differ ? 2 : 1);
  KnobSearch::Setting first{.shape = knobs.likely, .rung = has_feedback ? 1 : 3};
  first.shape.push_back(0);
  KnobSearch search(std::move(space), first);
  // Even a glance tries both kinds of thrift: the wrong one can hide all that a policy saves.
  std::vector<KnobSearch::Shape> shapes{first.shape};
  if (sizes_differ) {
    shapes.push_back(first.shape);
    shapes.back().back() = static_cast<int>(Thrift::per_server);
  }
  search.try_shapes(shapes, 1);
  if (effort == Effort::full) {
    search.refine(1);
  }
  // The least headroom that passes is too little: a burst that has to wait for a boot may not have
  // happened in the past. Feedback makes up for such a burst afterwards.
  return with_more_headroom(settings_of(search.best(1).setting), has_feedback ? 0 : 0.5);
}

Choice plain_reactive_choice(const SitePast& past) {
  Choice choice{"reactive", {{"headroom_servers", 0.5}, {"thrift", "per-core"}, {"delay_s", 900}}};
  if (pods_follow_servers(past.policy())) {
    choice.settings["feedback"] = feedback_of_followers(past);
  }
  return choice;
}

Json with_more_headroom(Json settings, double servers) {
  settings["headroom_servers"] = settings["headroom_servers"].get<double>() + servers;
  return settings;
}

std::string describe_thrift(const Json& settings) {
  return fmt::format("Where servers differ, those that {} are on first.{}",
                     settings["thrift"] == "per-core" ? "work on the fewest watts a core"
                                                      : "idle on the fewest watts",
                     settings.contains("feedback")
                         ? " More CPU is kept on while any tenant is over its error budget."
                         : "");
}

}  // namespace edgewise
