#pragma once

#include <span>
#include <vector>

#include "policy/method.h"

namespace edgewise {

// What the search asks of tenants that have no margin, and does for them.

std::vector<std::size_t> tenants_without_margin(const SiteTrial& trial);
double overspending_of(const SiteTrial& trial);  // by how much they are short of one, in all

// Whether more of the tenant's requests than half of its error budget come in minutes in which the
// site's requests need nearly all the CPU that it has.
bool meets_a_site_out_of_cpu(const Site& site, const History& past, std::size_t tenant);

inline constexpr Caution some_caution{.at_a_load = 1.15, .at_least = 1.1};
inline constexpr Caution much_caution{.at_a_load = 1.25, .at_least = 1.5};

// A scaler that can be given none, or whose tenant leaves no choice, stays as it is.
std::vector<Choice> with_caution(const Site& site, std::vector<Choice> scale,
                                 std::span<const std::size_t> tenants, const Caution& caution);

}  // namespace edgewise
