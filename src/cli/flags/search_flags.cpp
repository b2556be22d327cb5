#include "cli/flags/search_flags.h"

#include <fmt/format.h>

#include <array>

#include "packing/placement/methods.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr auto method_flags =
    std::to_array<std::pair<const char*, std::vector<std::string> SearchFlags::*>>(
        {{"--scale", &SearchFlags::scale},
         {"--share", &SearchFlags::share},
         {"--overcommit", &SearchFlags::overcommit},
         {"--placement", &SearchFlags::placement},
         {"--power", &SearchFlags::power}});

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

}  // namespace

void SearchFlags::add_to(std::vector<Flag>& flags) {
  for (const auto& [flag, methods] : method_flags) {
    flags.push_back(
        {flag, CommaSeparated{&(this->*methods)}, "Recommend only these methods", "A,B"});
  }
  flags.push_back(
      {"--objective", &objective, "What to minimise (default energy)", "energy|pod-hours"});
}

SearchOptions SearchFlags::search_options(std::uint64_t seed) const {
  if (objective != "energy" && objective != "pod-hours") {
    throw InputError(
        fmt::format("--objective: '{}': write energy or pod-hours", excerpt(objective)));
  }
  // That another tool scales a tenant is a fact for the site file, and nothing to choose.
  std::vector<std::string_view> scalers = names_of(scaling_methods());
  std::erase(scalers, keep_scaling);
  return {.scale = known_methods("--scale", scale, scalers),
          .share = known_methods("--share", share, names_of(sharing_methods())),
          .overcommit = known_methods("--overcommit", overcommit, names_of(overcommit_methods())),
          .power = known_methods("--power", power, names_of(power_methods())),
          .objective = objective == "energy" ? Objective::energy : Objective::pod_hours,
          .seed = seed,
          .progress = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }};
}

HostingOptions SearchFlags::hosting_options(std::uint64_t seed) const {
  return {known_methods("--placement", placement, packing::placement_method_names()),
          search_options(seed).overcommit, seed};
}

std::vector<std::string> SearchFlags::as_arguments() const {
  std::vector<std::string> arguments{"--objective=" + objective};
  for (const auto& [flag, methods] : method_flags) {
    if (!(this->*methods).empty()) {
      arguments.push_back(fmt::format("{}={}", flag, fmt::join(this->*methods, ",")));
    }
  }
  return arguments;
}

}  // namespace edgewise
