#include "cli/flags/search_flags.h"

#include <fmt/format.h>

#include <array>

#include "cli/progress.h"
#include "io/json_text.h"
#include "packing/placement/methods.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr const char* default_objective = "energy";

constexpr auto method_flags =
    std::to_array<std::pair<const char*, std::vector<std::string> SearchFlags::*>>(
        {{"--scale", &SearchFlags::scale},
         {"--share", &SearchFlags::share},
         {"--overcommit", &SearchFlags::overcommit},
         {"--placement", &SearchFlags::placement},
         {"--power", &SearchFlags::power}});

std::string key_in_plan(std::string_view flag) {
  return std::string(flag.substr(flag.find_first_not_of('-')));
}

std::set<std::string> known_methods(std::string_view flag, const std::vector<std::string>& names,
                                    const std::vector<std::string_view>& known) {
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) {
      throw InputError(
          fmt::format("{}: '{}': unknown method; {}", flag, excerpt(name), suggest(name, known)));
    }
  }
  return {names.begin(), names.end()};
}

Objective objective_named(const std::optional<std::string>& given) {
  const std::string name = given.value_or(default_objective);
  if (name == "energy") {
    return Objective::energy;
  }
  if (name == "cost") {
    return Objective::cost;
  }
  if (name == "pod-hours") {
    return Objective::pod_hours;
  }
  throw InputError(
      fmt::format("--objective: '{}': write energy, cost or pod-hours", excerpt(name)));
}

}  // namespace

void SearchFlags::add_to(std::vector<Flag>& flags) {
  for (const auto& [flag, methods] : method_flags) {
    flags.push_back(
        {flag, CommaSeparated{&(this->*methods)}, "Recommend only these methods", "A,B"});
  }
  flags.push_back(
      {"--objective", &objective, "What to minimise (default energy)", "energy|cost|pod-hours"});
}

SearchOptions SearchFlags::search_options(std::uint64_t seed) const {
  // That another tool scales a tenant is a fact for the site file, and nothing to choose.
  std::vector<std::string_view> scalers = names_of(scaling_methods());
  std::erase(scalers, keep_scaling);
  SearchOptions options{
      .scale = known_methods("--scale", scale, scalers),
      .share = known_methods("--share", share, names_of(sharing_methods())),
      .overcommit = known_methods("--overcommit", overcommit, names_of(overcommit_methods())),
      .power = known_methods("--power", power, names_of(power_methods())),
      .objective = objective_named(objective),
      .seed = seed};
  show_progress_of(options);
  return options;
}

HostingOptions SearchFlags::hosting_options(std::uint64_t seed) const {
  return {known_methods("--placement", placement, packing::placement_method_names()),
          search_options(seed).overcommit, seed};
}

void SearchFlags::check_site(const Site& site) const {
  if (objective_named(objective) == Objective::cost && !site.price_per_kwh) {
    throw InputError(
        "--objective: 'cost': the site has no price; add `price_per_kwh` to its file, or give "
        "--set price_per_kwh=0.25");
  }
}

std::vector<std::string> SearchFlags::as_arguments() const {
  std::vector<std::string> arguments{"--objective=" + objective.value_or(default_objective)};
  for (const auto& [flag, methods] : method_flags) {
    if (!(this->*methods).empty()) {
      arguments.push_back(fmt::format("{}={}", flag, fmt::join(this->*methods, ",")));
    }
  }
  return arguments;
}

Json SearchFlags::to_json() const {
  Json json = {{"objective", objective.value_or(default_objective)}};
  for (const auto& [flag, methods] : method_flags) {
    if (!(this->*methods).empty()) {
      json[key_in_plan(flag)] = this->*methods;
    }
  }
  return json;
}

SearchFlags SearchFlags::laid_over(const Json& recorded) const try {
  SearchFlags flags = *this;
  if (recorded.is_null()) {
    return flags;
  }
  if (!objective) {
    flags.objective = recorded.value("objective", std::string(default_objective));
  }
  for (const auto& [flag, methods] : method_flags) {
    if ((this->*methods).empty()) {
      flags.*methods = recorded.value(key_in_plan(flag), std::vector<std::string>());
    }
  }
  return flags;
} catch (const Json::exception& error) {
  throw InputError(fmt::format(
      "the running plan: search: {}; give a plan.json as `edgewise plan` wrote it", error.what()));
}

}  // namespace edgewise
