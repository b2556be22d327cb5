#include "mdp/methods/method.h"

#include <fmt/format.h>

#include <array>

#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise::mdp {

std::span<const Method> all_methods() {
  static const std::array methods = {optimal_method, conservative_method, equal_method,
                                     lending_method, price_method,        constrained_method};
  return methods;
}

const Method& method_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Method& method : all_methods()) {
    if (method.name == name) {
      return method;
    }
    names.push_back(method.name);
  }
  throw ValueError(fmt::format("unknown method; {}", suggest(name, names)));
}

GridSize size_of_own_grids(std::span<const Tenant> tenants, int servers, bool only_useful) {
  GridSize total;
  for (const Tenant& tenant : tenants) {
    const GridSize own = size_of(tenant, only_useful ? useful_servers(tenant, servers) : servers);
    total.states += own.states;
    total.bytes += own.bytes;
    total.sweep_work = std::max(total.sweep_work, own.sweep_work);
  }
  return total;
}

}  // namespace edgewise::mdp
