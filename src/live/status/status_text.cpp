#include "live/status/status_text.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/number_text.h"
#include "io/text_table.h"
#include "model/units.h"

namespace edgewise {
namespace {

std::string shown(const Json& object, const char* key) {
  return on_one_line(text_of(object, {key}));
}

bool is_only_watching(const Json& status) {
  return status.contains("applies") && shown(status, "applies").empty();
}

std::string heading_text(const Json& status) {
  if (status["running"] != true) {
    return "edgewise is not running.\n";
  }
  return fmt::format(
      "edgewise {}, with the plan {} (namespace {}, as of {}).\n",
      is_only_watching(status) ? "only watches" : "applies " + shown(status, "applies"),
      shown(status, "plan"), shown(status, "namespace"), shown(status, "time"));
}

std::string attention_text(const Json& status) {
  std::string text;
  for (const Json& problem : status["problems"]) {
    text += fmt::format("  {} ({}): {}\n", shown(problem, "code"), shown(problem, "name"),
                        shown(problem, "message"));
  }
  for (const auto& tenant : status["tenants"].items()) {
    if (part_of(tenant.value(), "slo_met") == false) {
      text += fmt::format("  {} has missed its SLO so far\n", on_one_line(tenant.key()));
    }
  }
  return text.empty() ? "\nNothing needs attention.\n" : "\nNeeds attention:\n" + text;
}

std::string wake_text(const Json& server) {
  const std::string result = shown(server, "wake_test");
  return server.contains("boot_s")
             ? fmt::format("{}, boots in {}", result,
                           format_duration(std::round(server["boot_s"].get<double>())))
             : result;
}

// Where nothing is switched, what matters is what the plan would have done.
std::string servers_text(const Json& status) {
  const bool is_trial = status["running"] == true && is_only_watching(status);
  TextTable table{.headings = {"Server", "State", "Wake test", "Why"}};
  if (is_trial) {
    table.headings = {"Server", "State", "Under the plan"};
  }
  for (const auto& entry : status["servers"].items()) {
    const Json& server = entry.value();
    std::vector<std::string> row{on_one_line(entry.key()), shown(server, "state")};
    if (!is_trial) {
      row.insert(row.end(), {wake_text(server), shown(server, "why")});
    } else if (server.contains("would_be_off")) {
      row.emplace_back(server["would_be_off"] == true ? "would be off" : "would be on");
    } else {
      row.emplace_back(status.contains("would_save_kwh") ? "not in the plan" : "not replayed yet");
    }
    table.rows.push_back(std::move(row));
  }
  return '\n' + to_text(table);
}

std::string tenants_text(const Json& status) {
  TextTable table{.headings = {"Tenant", "Ready", "Requests", "Within", "Promised", "SLO so far"}};
  for (const auto& entry : status["tenants"].items()) {
    const Json& tenant = entry.value();
    const Json& slo = tenant["slo"];
    const bool is_measured = tenant.contains("within");
    table.rows.push_back(
        {on_one_line(entry.key()),
         fmt::format("{} of {}", tenant["ready"].dump(), tenant["replicas"].dump()),
         grouped_number(tenant["requests"]),
         share_text(is_measured ? std::optional(tenant["within"].get<double>()) : std::nullopt),
         fmt::format("{} in {}", format_percent(slo["within"]), format_duration(slo["latency_s"])),
         is_measured ? fmt::format("{}, {:.0f}% of its budget spent",
                                   tenant["slo_met"] == true ? "met" : "MISSED",
                                   100 * tenant["budget_spent"].get<double>())
                     : "not measured"});
  }
  return table.rows.empty() ? "" : '\n' + to_text(table);
}

std::string amounts_text(const Json& status, const std::string& name) {
  std::vector<std::string> amounts{fixed_text(status[name + "_kwh"], 2) + " kWh"};
  if (status.contains(name + "_money")) {
    const std::string currency = shown(status, "currency");
    amounts.push_back(fmt::format("{} {}", fixed_text(status[name + "_money"], 2),
                                  currency.empty() ? "in money" : currency));
  }
  if (status.contains(name + "_co2_kg")) {
    amounts.push_back(fixed_text(status[name + "_co2_kg"], 2) + " kg of CO2");
  }
  return list_text(amounts);
}

std::string span_text(Seconds length_s) {
  if (length_s < hour_s) {
    return fmt::format("{:.0f} min", length_s / minute_s);
  }
  return length_s < 2 * day_s ? fmt::format("{:.1f} hours", length_s / hour_s)
                              : fmt::format("{:.1f} days", length_s / day_s);
}

std::string energy_text(const Json& status) {
  if (!status.contains("saved_kwh")) {
    return "";
  }
  const bool switches_power = shown(status, "applies").ends_with("power");
  std::string text = "\n";
  if (switches_power || status["saved_kwh"] != 0) {
    text += fmt::format("Saved in {}, against every server on: {}.\n", span_text(status["run_s"]),
                        amounts_text(status, "saved"));
  }
  if (switches_power && status.contains("planned_saved_kwh")) {
    text += fmt::format("The plan expected {} kWh.\n", fixed_text(status["planned_saved_kwh"], 2));
  } else if (!switches_power && status.contains("would_save_kwh")) {
    text += fmt::format(
        "In {} so far, with the power switched, a replay of the same demand saves {}.\n",
        span_text(status["run_s"]), amounts_text(status, "would_save"));
  }
  if (!status.contains("saved_money") || !status.contains("saved_co2_kg")) {
    text += "For money and CO2, give the site file `price_per_kwh` and `co2_per_kwh`.\n";
  }
  if (const Json& meter = part_of(status, "meter"); !meter.is_null()) {
    text += fmt::format(
        "Metered in {}: {} kWh, where the model has {} and the plan {}. Meters read now: {} of "
        "{}.\n",
        span_text(meter["metered_s"]), fixed_text(meter["metered_kwh"], 2),
        fixed_text(meter["modelled_kwh"], 2), fixed_text(meter["planned_kwh"], 2),
        meter["servers_read"].dump(), status["servers"].size());
  }
  return text;
}

}  // namespace

std::string status_text(const Json& status) {
  return heading_text(status) + servers_text(status) + tenants_text(status) + energy_text(status) +
         attention_text(status);
}

}  // namespace edgewise
