#include "live/observe/energy_tally.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/power.h"
#include "policy/control_options.h"

namespace edgewise {
namespace {

// At the default interval these are 5 minutes, 10 minutes and an hour. Prometheus goes on giving a
// meter's last value for the first.
constexpr int steps_to_settle = 20;
constexpr int steps_to_judge = 40;
constexpr int steps_remembered = 240;
constexpr double tolerance = 0.15;

double tariff_at(const std::optional<Tariff>& tariff, const Site& site, UnixTime time) {
  return tariff
             ? tariff->by_minute(site.timezone, std::floor(time / minute_s) * minute_s, 1).front()
             : 0;
}

std::optional<Watts> modelled_watts(const Server& server, const EnergyTally::Reading& reading) {
  if (reading.node->mark.is_down()) {
    return server.power.standby;
  }
  if (reading.node->mark.stage == PowerMark::Stage::booting) {
    return boot_watts(server);
  }
  return reading.busy_cores ? std::optional(watts_at(server, *reading.busy_cores)) : std::nullopt;
}

double stored_number(const Json& state, const char* key) {
  return state.contains(key) ? number_at(state, key, -never, never) : 0;
}

}  // namespace

Watts watts_saved_in(const Server& server, PowerMark::Stage stage) {
  if (stage == PowerMark::Stage::booting) {
    return watts_at(server, 0) - boot_watts(server);
  }
  return stage == PowerMark::Stage::off ? watts_saved_when_off(server) : 0;
}

void add_saving(const Site& site, UnixTime time, double joules, Saving& saving) {
  const double kwh = joules / joules_per_kwh;
  saving.joules += joules;
  saving.money += kwh * tariff_at(site.price_per_kwh, site, time);
  saving.co2_kg += kwh * tariff_at(site.co2_g_per_kwh, site, time) / 1000;
}

Json saving_state(const Saving& saving) {
  return {{"saved_joules", saving.joules},
          {"saved_money", saving.money},
          {"saved_co2_kg", saving.co2_kg}};
}

Saving saving_from_state(const Json& state) {
  return {stored_number(state, "saved_joules"), stored_number(state, "saved_money"),
          stored_number(state, "saved_co2_kg")};
}

EnergyTally::EnergyTally(const StandalonePlan& plan, const Json& state)
    : plan_(&plan), comparisons_(plan.site.servers.size()) {
  const Site& site = plan.site;
  status_ = {.seconds_run = stored_number(state, "seconds_run"),
             .saved = saving_from_state(state),
             .has_price = site.price_per_kwh.has_value(),
             .has_co2 = site.co2_g_per_kwh.has_value(),
             .currency = site.currency};
  // The first release stored the joules alone, for one plan only.
  if (!state.is_null() && !state.contains("saved_money")) {
    add_saving(site, plan.history_start, std::exchange(status_.saved.joules, 0), status_.saved);
  }
  if (state.contains("planned_joules") || plan.expected_saving) {
    status_.planned_saved_joules = state.contains("planned_joules")
                                       ? stored_number(state, "planned_joules")
                                       : plan.expected_saving.value_or(0) * status_.seconds_run;
  }
  if (const Json& meter = part_of(state, "meter"); !meter.is_null()) {
    status_.meter = {.seconds = stored_number(meter, "seconds"),
                     .metered_joules = stored_number(meter, "metered_joules"),
                     .modelled_joules = stored_number(meter, "modelled_joules"),
                     .planned_joules = stored_number(meter, "planned_joules")};
  }
}

Json EnergyTally::state() const {
  Json state = saving_state(status_.saved);
  state["seconds_run"] = status_.seconds_run;
  if (status_.planned_saved_joules) {
    state["planned_joules"] = *status_.planned_saved_joules;
  }
  if (const std::optional<MeterStatus>& meter = status_.meter) {
    state["meter"] = {{"seconds", meter->seconds},
                      {"metered_joules", meter->metered_joules},
                      {"modelled_joules", meter->modelled_joules},
                      {"planned_joules", meter->planned_joules}};
  }
  return state;
}

void EnergyTally::count(std::span<const Reading> servers, Seconds time) {
  const Site& site = plan_->site;
  const Seconds length_s =
      std::clamp(time - last_time_.value_or(time), 0.0, steps_to_be_sure * site.metrics.interval_s);
  last_time_ = time;
  status_.seconds_run += length_s;
  if (status_.planned_saved_joules) {
    *status_.planned_saved_joules += plan_->expected_saving.value_or(0) * length_s;
  }
  Watts saved = 0;
  for (std::size_t server = 0; server < servers.size(); ++server) {
    // A node that is Ready is on, whatever its mark says.
    const NodeObservation& node = *servers[server].node;
    saved += node.is_ready ? 0 : watts_saved_in(site.servers[server], node.mark.stage);
  }
  add_saving(site, plan_->history_start + time, saved * length_s, status_.saved);
  count_meters(servers, time, length_s);
}

// A server with no reading counts at the model's watts on both sides, as a meter that runs on the
// server itself goes off with it.
void EnergyTally::count_meters(std::span<const Reading> servers, Seconds time, Seconds length_s) {
  MeterStatus::Now now;
  bool is_modelled = true;
  for (std::size_t server = 0; server < servers.size(); ++server) {
    const Reading& reading = servers[server];
    const std::optional<Watts> modelled = modelled_watts(plan_->site.servers[server], reading);
    if (!modelled) {
      is_modelled = false;
      continue;
    }
    now.modelled += *modelled;
    now.metered += reading.metered.value_or(*modelled);
    now.servers_read += reading.metered ? 1 : 0;
    compare(server, reading, *modelled, time);
  }
  if (!is_modelled || now.servers_read == 0) {
    if (status_.meter) {
      status_.meter->now.reset();
    }
    return;
  }
  MeterStatus& meter = status_.meter ? *status_.meter : status_.meter.emplace();
  meter.now = now;
  meter.seconds += length_s;
  meter.metered_joules += now.metered * length_s;
  meter.modelled_joules += now.modelled * length_s;
  meter.planned_joules += plan_->expected_watts.value_or(now.modelled) * length_s;
}

void EnergyTally::compare(std::size_t server, const Reading& reading, Watts modelled,
                          Seconds time) {
  const NodeObservation& node = *reading.node;
  Comparison& comparison = comparisons_[server];
  const Seconds settled_s = time - (node.mark.is_switched() ? node.mark.since : node.ready_changed);
  const bool is_settled = settled_s >= steps_to_settle * plan_->site.metrics.interval_s &&
                          (node.mark.stage == PowerMark::Stage::off || node.is_ready);
  if (!is_settled) {
    comparison = {};
  } else if (reading.metered) {
    comparison.steps = std::min(comparison.steps + 1, steps_remembered);
    comparison.metered += (*reading.metered - comparison.metered) / comparison.steps;
    comparison.modelled += (modelled - comparison.modelled) / comparison.steps;
  }
}

std::string EnergyTally::drift_of(std::size_t server) const {
  const auto& [steps, metered, modelled] = comparisons_[server];
  // A few watts of standby are no drift.
  const Watts scale = std::max(modelled, plan_->site.servers[server].power.idle);
  if (steps < steps_to_judge || std::abs(metered - modelled) <= tolerance * scale) {
    return "";
  }
  return fmt::format(
      "its meter shows {:.0f} W, where the model has {:.0f} W for its state and load; check the "
      "server and the meter, or correct its `power` and plan again",
      metered, modelled);
}

}  // namespace edgewise
