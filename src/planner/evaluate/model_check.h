#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "policy/policy.h"

namespace edgewise {

// What production saw, beside the same figure from the replay of today's settings.
struct ObservedFigure {
  std::size_t tenant = 0;
  std::string_view key;
  double observed = 0;
  std::optional<double> replayed;
  bool agrees = false;
};

struct ModelCheck {
  std::vector<ObservedFigure> figures;  // none if no tenant has `observed`

  std::vector<std::size_t> tenants_that_disagree() const;
};

// Replays today's settings on the fitted window, as a plan depends on the result. Where `replay`
// has held out all of the history, that is used.
ModelCheck check_model(const Scenario& scenario, std::uint64_t seed);

// The scenario of a plan that changes nothing about these tenants. A plan is only as bold as its
// model is right, so it keeps those that disagree.
Scenario with_tenants_kept(Scenario scenario, const std::vector<std::size_t>& tenants);
std::vector<std::size_t> tenants_kept_by(const Policy& policy);

}  // namespace edgewise
