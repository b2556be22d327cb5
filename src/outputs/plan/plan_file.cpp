#include "outputs/plan/plan_file.h"

#include <fmt/format.h>

#include "io/json_text.h"
#include "io/text_file.h"
#include "io/timestamps.h"
#include "outputs/plan/lasting_checksum.h"
#include "outputs/plan/planned_hosts.h"
#include "planner/hosting/hosting.h"
#include "policy/controller.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"
#include "readers/site/site_file.h"

namespace edgewise {
namespace {

constexpr int plan_file_version = 1;

Json choice_to_json(const Choice& choice) {
  return {{"method", choice.method}, {"settings", choice.settings}};
}

Choice choice_from_json(const Json& json) {
  return {value_at(json, "method").get<std::string>(), value_at(json, "settings")};
}

Json parse_plan_text(const std::string& text) {
  // Copying or printing a value recurses, so its depth must be bounded.
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    constexpr int deepest = 32;
    if (depth > deepest) {
      throw ValueError(fmt::format("nested deeper than the limit of {}", deepest));
    }
    return true;
  };
  return Json::parse(text, limit_depth);
}

void add_planned_tenant(const Json& tenants, const Tenant& tenant, Policy& policy) {
  try {
    if (!tenants.contains(tenant.name)) {
      throw ValueError("the site has this tenant and the plan does not");
    }
    const Json& planned = tenants[tenant.name];
    const auto most_cpu = static_cast<int>(
        std::max(tenant.pod.cpu_limit.value_or(10'000'000), tenant.pod.cpu_request));
    policy.scale.push_back(choice_from_json(planned));
    policy.cpu_requests.push_back(integer_at(planned, "cpu_request_m", 0, most_cpu));
    const bool needs_one = scaler_of(policy.scale.back()).needs_fallback_hpa();
    policy.fallback_hpas.push_back(needs_one ? value_at(planned, "fallback_hpa") : Json());
    if (needs_one) {
      hpa_from_settings(tenant, policy.fallback_hpas.back());
    }
  } catch (const ValueError& error) {
    throw ValueError(fmt::format("tenants.{}: {}", tenant.name, error.what()));
  }
}

Policy policy_from_json(const Json& json, const Site& site) {
  Policy policy{.share = choice_from_json(value_at(json, "share")),
                .overcommit = value_at(value_at(json, "overcommit"), "method").get<std::string>(),
                .power = choice_from_json(value_at(json, "power"))};
  method_named(overcommit_methods(), policy.overcommit);
  for (const Tenant& tenant : site.tenants) {
    add_planned_tenant(value_at(json, "tenants"), tenant, policy);
  }
  // Only a method can check its own settings.
  const Site planned = with_cpu_requests(site, policy);
  const Controller starts(planned, policy);
  return policy;
}

void read_expectations(const Json& expected, StandalonePlan& plan) {
  if (expected.contains("saved_watts")) {
    plan.expected_saving = number_at(expected, "saved_watts", -never, never);
  }
  if (expected.contains("watts")) {
    plan.expected_watts = number_at(expected, "watts", 0, never);
  }
  for (const Tenant& tenant : plan.site.tenants) {
    StandalonePlan::Expected& own = plan.expected.emplace_back();
    if (const Json& json = part_of(part_of(expected, "tenants"), tenant.name.c_str());
        !json.is_null()) {
      own = {number_at(json, "peak_rate", 0, never),
             number_at(json, "budget_spent", -never, never)};
    }
  }
}

template <typename Read>
auto read_part_of_plan(const std::string& text, const std::filesystem::path& path, Read read) {
  const auto refusal = [&](const std::exception& error) {
    return InputError(
        fmt::format("{}: {}; give the plan.json that `edgewise plan` wrote for this site",
                    path.string(), error.what()));
  };
  try {
    const Json plan = parse_plan_text(text);
    const int version = integer_at(plan, "version", 1, std::numeric_limits<int>::max());
    if (version > plan_file_version) {
      throw InputError(
          fmt::format("{}: version: '{}': this edgewise reads up to version {}; upgrade it",
                      path.string(), version, plan_file_version));
    }
    return read(plan);
  } catch (const ValueError& error) {
    throw refusal(error);
  } catch (const Json::exception& error) {
    throw refusal(error);
  }
}

}  // namespace

Json plan_to_json(const Scenario& scenario, const Window& fitted, const Policy& policy) {
  Json tenants = Json::object();
  for (std::size_t tenant = 0; tenant < policy.scale.size(); ++tenant) {
    Json& planned = tenants[scenario.site.tenants[tenant].name];
    planned = choice_to_json(policy.scale[tenant]);
    planned["cpu_request_m"] = policy.cpu_requests[tenant];
    if (scaler_of(policy.scale[tenant]).needs_fallback_hpa()) {
      planned["fallback_hpa"] = policy.fallback_hpas[tenant];
    }
  }
  Json plan = {{"version", plan_file_version},
               {"fitted", window_to_json(scenario.history, fitted)},
               {"held_out_end", format_timestamp(scenario.history.start + scenario.held_out.end)},
               {"policy",
                {{"tenants", tenants},
                 {"share", choice_to_json(policy.share)},
                 {"overcommit", {{"method", policy.overcommit}}},
                 {"power", choice_to_json(policy.power)}}},
               {"site", site_to_json(site_without_hosting(scenario))}};
  if (!scenario.hosting.hosts.empty()) {
    plan["workloads"] = hosting_json(scenario);
  }
  return plan;
}

Json expectations_to_json(const Scenario& scenario, const Evaluation& evaluation) {
  const std::vector<Candidate>& candidates = evaluation.candidates;
  const SiteTrial& powered = candidates.front().fitted;
  const SiteTrial& chosen =
      std::ranges::find(candidates, evaluation.verdict().policy, &Candidate::policy)->fitted;
  const Window& fitted = *evaluation.fitted;
  const auto mean_watts = [&](double kwh) {
    return kwh * joules_per_kwh / (fitted.end - fitted.start);
  };
  Json expected = {{"saved_watts", mean_watts(powered.energy_kwh - chosen.energy_kwh)},
                   {"watts", mean_watts(chosen.energy_kwh)}};
  const History past = past_of(scenario.history, scenario.held_out);
  for (std::size_t tenant = 0; tenant < past.demand.size(); ++tenant) {
    double peak_rate = 0;
    for (std::size_t interval = 0; interval < past.demand[tenant].intervals(); ++interval) {
      peak_rate = std::max(peak_rate, past.demand[tenant].rate(interval));
    }
    expected["tenants"][scenario.site.tenants[tenant].name] = {
        {"peak_rate", peak_rate}, {"budget_spent", chosen.tenants[tenant].spent}};
  }
  return expected;
}

StandalonePlan read_standalone_plan(const std::filesystem::path& path) {
  return parse_standalone_plan(read_text(path, plan_limit_mib), path);
}

StandalonePlan parse_standalone_plan(const std::string& text, const std::filesystem::path& source) {
  return read_part_of_plan(text, source, [&](const Json& json) {
    StandalonePlan plan{.as_written = site_from_json(value_at(json, "site"), source)};
    reserve_planned_hosts(json, plan.as_written);
    plan.policy = policy_from_json(value_at(json, "policy"), plan.as_written);
    plan.site = with_cpu_requests(plan.as_written, plan.policy);
    // The fitted window starts after an hour's warm-up.
    const std::string start = value_at(value_at(json, "fitted"), "start").get<std::string>();
    plan.history_start = parse_timestamp(start, "UTC") - hour_s;
    plan.fitted_end =
        parse_timestamp(value_at(value_at(json, "fitted"), "end").get<std::string>(), "UTC");
    plan.held_out_end = json.contains("held_out_end")
                            ? parse_timestamp(json["held_out_end"].get<std::string>(), "UTC")
                            : plan.fitted_end;
    plan.search = part_of(json, "search");
    read_expectations(part_of(json, "expected"), plan);
    plan.fingerprint = fmt::format("{:016x}", std::hash<Json>()(json));
    plan.checksum = lasting_checksum(compact_text(json));
    return plan;
  });
}

Policy read_plan_file(const std::filesystem::path& path, const Site& site) {
  return read_part_of_plan(read_text(path, plan_limit_mib), path, [&](const Json& plan) {
    return policy_from_json(value_at(plan, "policy"), site);
  });
}

Hosting read_planned_hosting(const std::filesystem::path& path, const Scenario& scenario) {
  return read_part_of_plan(read_text(path, plan_limit_mib), path,
                           [&](const Json& plan) { return hosting_from_plan(plan, scenario); });
}

}  // namespace edgewise
