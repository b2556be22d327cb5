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

// The energy of a mean boot.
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

// The most by which each tenant's count rose within the time that a new server takes to serve.
Json likely_pods_of(const SitePast& past) {
  const Site& site = past.site();
  Seconds boot_s = 0;
  for (const Server& server : site.servers) {
    boot_s = std::max(boot_s, server.may_go_off() ? server.shutdown_s + *server.boot_s : 0);
  }
  const auto minutes = static_cast<std::size_t>(std::ceil(boot_s / minute_s)) + 1;
  Json likely = Json::object();
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const std::span replicas(past.replicas(tenant));
    int rise = 0;
    // The first minute begins with no pods.
    for (std::size_t minute = 2; minute < replicas.size(); ++minute) {
      const std::size_t back = std::min(minutes, minute - 1);
      rise = std::max(rise,
                      replicas[minute] - std::ranges::min(replicas.subspan(minute - back, back)));
    }
    likely[site.tenants[tenant].name] = rise;
  }
  return likely;
}

class PowerTuning {
 public:
  PowerTuning(const SitePast& past, const NodeScalerGrid& grid)
      : past_(&past), grid_(&grid), headrooms_(headrooms_to_try(past.site())) {
    common_[likely_pods_key] = likely_pods_of(past);
    if (Json feedback = feedback_settings(past); !feedback.empty()) {
      common_["feedback"] = std::move(feedback);
    }
    if (Json recurring = RecurringPods::fit(past.site(), past.history()); !recurring.empty()) {
      common_["recurring"] = std::move(recurring);
    }
    limits_ = tolerated_spending(unhindered());
  }

  Json fit(Effort effort) const {
    const bool efficiencies_differ = efficiencies_disagree(past_->site());
    ParameterSearch::Space space{
        .value_counts = grid_->value_counts,
        .safety_levels = static_cast<int>(headrooms_.size()),
        .trial = [this](const Setting& setting) { return trial(setting); }};
    space.value_counts.push_back(floors());
    space.value_counts.push_back(efficiencies_differ ? 2 : 1);
    const Setting first = likely_setting(1);
    ParameterSearch search(std::move(space), first);
    // Even a rough fit tries both kinds of efficiency: the wrong one can hide the whole saving.
    std::vector<ParameterSearch::Parameters> points{first.parameters};
    if (efficiencies_differ) {
      points.push_back(first.parameters);
      points.back().back() = static_cast<int>(Efficiency::per_server);
    }
    search.try_points(points, 1);
    search.try_points(floors_to_try(search.best(1).setting), 1);
    if (effort == Effort::full) {
      search.sweep(1);
    }
    ParameterSearch::Entry best = search.best(1);
    if (best.outcome.spent > 1) {
      best.setting.safety = static_cast<int>(headrooms_.size()) - 1;
      return settings_of(best.setting);
    }
    return settings_of(effort == Effort::full ? with_margin(best) : best.setting);
  }

 private:
  using Setting = ParameterSearch::Setting;

  bool has_feedback() const { return common_.contains("feedback"); }

  Setting likely_setting(int safety) const {
    Setting setting{.parameters = grid_->likely, .safety = safety};
    setting.parameters.push_back(0);
    setting.parameters.push_back(static_cast<int>(Efficiency::per_core));
    return setting;
  }

  // The last parameter but one is how many servers stay on beyond `min_servers`.
  int floors() const {
    return std::max(0, static_cast<int>(past_->site().servers.size()) - past_->site().min_servers) +
           1;
  }
  static int& floor_in(Setting& setting) { return setting.parameters.end()[-2]; }

  // Much headroom is the sign of bursts that come from nowhere. Servers that never go off may meet
  // those as well, and unlike headroom they do not come on top of the day's peak.
  std::vector<ParameterSearch::Parameters> floors_to_try(Setting setting) const {
    constexpr double much = 0.5;
    const double headroom = headrooms_[setting.safety];
    floor_in(setting) = static_cast<int>(headroom) + 1 - past_->site().min_servers;
    std::vector<ParameterSearch::Parameters> points;
    for (int more = 0; more < 2 && headroom >= much; ++more, ++floor_in(setting)) {
      if (floor_in(setting) > 0 && floor_in(setting) < floors()) {
        points.push_back(setting.parameters);
      }
    }
    return points;
  }

  Json settings_of(Setting setting) const {
    Json settings = {{"headroom_servers", headrooms_[setting.safety]},
                     {efficiency_key, efficiency_names()[setting.parameters.back()]}};
    settings.update(grid_->settings(setting.parameters));
    settings.update(common_);
    if (floor_in(setting) > 0) {
      settings[fewest_servers_key] = past_->site().min_servers + floor_in(setting);
    }
    return settings;
  }

  Policy policy_with(Choice power) const {
    Policy policy = past_->policy();
    policy.power = std::move(power);
    return policy;
  }

  // What the tenants spend for reasons of their own. Pods that come with each server make a replay
  // with all servers on slow, and one with ample headroom usually tells as much.
  SiteTrial unhindered() const {
    if (has_feedback()) {
      Choice ample = plain_reactive_choice(*past_);
      ample.settings = with_more_headroom(ample.settings, 0.5);
      if (SiteTrial trial = past_->fast_trial(policy_with(ample)); trial.has_margin()) {
        return trial;
      }
    }
    SiteTrial trial = past_->fast_trial(policy_with({all_on}));
    for (std::size_t tenant = 0; tenant < trial.tenants.size(); ++tenant) {
      if (leaves_feedback_to_node_scaler(past_->policy().scale[tenant])) {
        trial.tenants[tenant].margins = feedback_margins;
      }
    }
    return trial;
  }

  // A trial that has lost is cut short, so nothing is known of its cost.
  ParameterSearch::Outcome trial(const Setting& setting) const {
    const std::optional<SiteTrial> trial =
        past_->fast_trial_within(policy_with({grid_->method, settings_of(setting)}), limits_);
    if (!trial) {
      return {.spent = never, .cost = 0};
    }
    return {.spent = 0, .cost = cost_with_wear(past_->site(), *trial, past_->minimises_cost())};
  }

  // The least headroom that passes is too little: a burst that has to wait for a boot may not have
  // happened in the past. So it gets what more is cheap, unless feedback makes up for such a burst
  // afterwards.
  Setting with_margin(const ParameterSearch::Entry& least) const {
    const auto raised = [&](int steps) {
      const int highest = static_cast<int>(headrooms_.size()) - 1;
      return Setting{least.setting.parameters, std::min(least.setting.safety + steps, highest)};
    };
    if (has_feedback()) {
      return least.setting;
    }
    for (const auto& [steps, cheap] : {std::pair(4, 1.01), {2, 1.01}, {1, 1.025}}) {
      if (const auto [spent, cost] = trial(raised(steps));
          spent <= 1 && cost <= cheap * least.outcome.cost) {
        return raised(steps);
      }
    }
    return least.setting;
  }

  const SitePast* past_;
  const NodeScalerGrid* grid_;
  std::vector<double> headrooms_;
  Json common_;
  std::vector<double> limits_;  // on each tenant's spending
};

}  // namespace

Json tune_power(const SitePast& past, const NodeScalerGrid& grid, Effort effort) {
  return PowerTuning(past, grid).fit(effort);
}

Choice plain_reactive_choice(const SitePast& past) {
  Choice choice{"reactive",
                {{"headroom_servers", 0.5}, {efficiency_key, "per-core"}, {"delay_s", 900}}};
  if (Json feedback = feedback_settings(past); !feedback.empty()) {
    choice.settings["feedback"] = std::move(feedback);
  }
  return choice;
}

double cost_with_wear(const Site& site, const SiteTrial& trial, bool for_cost) {
  const double kwh = trial.energy_kwh + boot_kwh(site) * trial.boots;
  const bool has_a_price = for_cost && trial.energy_kwh > 0;
  return has_a_price ? kwh * trial.cost / trial.energy_kwh : kwh;
}

std::vector<Json> settings_near(const Site& site, const Json& settings, int fewest_on,
                                bool with_safer) {
  std::vector<Json> near;
  const auto add = [&](double headroom, int kept_on, Efficiency efficiency) {
    Json other = settings;
    other["headroom_servers"] = headroom;
    other[efficiency_key] = efficiency_names()[static_cast<int>(efficiency)];
    other.erase(fewest_servers_key);
    if (kept_on > site.min_servers) {
      other[fewest_servers_key] = std::min<std::ptrdiff_t>(kept_on, std::ssize(site.servers));
    }
    near.push_back(std::move(other));
  };
  const double headroom = settings["headroom_servers"];
  const int kept_on = settings.value(fewest_servers_key, 0);
  const auto efficiency =
      static_cast<Efficiency>(choice_at(settings, efficiency_key, efficiency_names()));
  constexpr double least_step = 0.125;
  const double step = std::max(least_step, std::round(headroom * 8 / 3) / 8);
  add(std::max(0.0, headroom - step), kept_on, efficiency);
  add(headroom, kept_on - 1, efficiency);
  // A small step often frees no server, and headroom may hold the one that is no longer kept on.
  add(headroom > least_step ? least_step : 0, fewest_on - 1, efficiency);
  if (with_safer) {
    add(headroom + 2 * step, kept_on, efficiency);
    add(std::min(headroom, 0.5), fewest_on + 1, efficiency);
  }
  if (efficiencies_disagree(site)) {
    // Those that idle on the fewest watts are the smaller ones, so it takes more of them.
    const bool has_small_ones = efficiency == Efficiency::per_server;
    add(headroom, fewest_on + (has_small_ones ? -1 : 1),
        has_small_ones ? Efficiency::per_core : Efficiency::per_server);
  }
  return near;
}

Json with_more_headroom(Json settings, double servers) {
  settings["headroom_servers"] = settings["headroom_servers"].get<double>() + servers;
  return settings;
}

std::string describe_lack_of_headroom(const Json& settings) {
  const double servers = settings["headroom_servers"];
  return servers > 0 ? fmt::format("less than {} of a server", format_percent(servers)) : "nothing";
}

std::string describe_efficiency(const Json& settings) {
  return fmt::format(
      "Where servers differ, those that {} are on first.{}{}{}",
      settings[efficiency_key] == "per-core" ? "work on the fewest watts a core"
                                             : "idle on the fewest watts",
      settings.contains(fewest_servers_key) ? fmt::format(" At least {} stay on, for bursts.",
                                                          settings[fewest_servers_key].get<int>())
                                            : "",
      settings.contains("feedback")
          ? " More CPU is kept on while any tenant is over its error budget."
          : "",
      settings.contains("recurring") ? " Servers are started ahead of the other pods that recur."
                                     : "");
}

}  // namespace edgewise
