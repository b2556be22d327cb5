#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "planner/search/candidate.h"
#include "planner/search/tenant_fits.h"

namespace edgewise {

using Progress = std::function<void(const std::string&)>;  // may be called from any thread

struct SearchOptions {
  // The methods that may be recommended; an empty set allows all.
  std::set<std::string> scale;
  std::set<std::string> share;
  std::set<std::string> overcommit;
  std::set<std::string> power;
  Objective objective = Objective::energy;
  std::uint64_t seed = 1;
  Progress progress = [](const std::string& /*line*/) {};
  // Is told, ahead of a line of progress, what share of a plan's work is done.
  std::function<void(double)> share_done = [](double /*share*/) {};
  std::shared_ptr<FitCache> cache = std::make_shared<FitCache>();  // copies share it
};

inline bool allows(const std::set<std::string>& methods, std::string_view method) {
  return methods.empty() || methods.contains(std::string(method));
}

// A tenant's own settings come before the flags.
inline bool allows(const SearchOptions& options, const Tenant& tenant, std::string_view scaler) {
  if (const auto forced = forced_choice(tenant)) {
    return scaler == forced->method;
  }
  return tenant.scale.empty() ? allows(options.scale, scaler) : scaler == tenant.scale;
}

// The rival, which every other policy must beat.
inline constexpr const char* rival_scaling = "tuned-hpa";
inline constexpr const char* rival_power = "reactive";

}  // namespace edgewise
