#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mdp/solving/solver.h"

namespace edgewise::mdp {

struct Problem {
  std::span<const Tenant> tenants;
  int servers = 0;
  Criterion criterion;
  std::uint64_t seed = 1;
};

struct Proposal {
  std::optional<Policy> policy;
  Convergence convergence;
  std::optional<double> lower_bound;         // on the cost a slot of any policy
  std::optional<double> energy_lower_bound;  // of any policy that meets the requirements
  std::optional<double> price;
  bool proved_infeasible = false;
  std::string note;  // why there is no policy
};

struct Method {
  std::string_view name;
  std::string_view meaning;  // in a few words, for the report
  Proposal (*propose)(const Problem&);
  GridSize (*size)(const Problem&);  // the most bytes held at once, and the largest sweep
};

extern const Method optimal_method;
extern const Method conservative_method;
extern const Method equal_method;
extern const Method lending_method;
extern const Method price_method;
extern const Method constrained_method;

std::span<const Method> all_methods();
const Method& method_named(std::string_view name);  // throws ValueError

// The size of one grid for each tenant, all in memory at once. Each has `servers` or, with
// `only_useful`, no more than the tenant can use.
GridSize size_of_own_grids(std::span<const Tenant> tenants, int servers, bool only_useful);

}  // namespace edgewise::mdp
