#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "model/errors.h"
#include "model/spelling.h"
#include "policy/method.h"

namespace edgewise {

const std::vector<ScalingMethod>& scaling_methods();
const std::vector<SharingMethod>& sharing_methods();
const std::vector<OvercommitMethod>& overcommit_methods();
const std::vector<PowerMethod>& power_methods();

template <typename Method>
std::vector<std::string_view> names_of(const std::vector<Method>& methods) {
  std::vector<std::string_view> names(methods.size());
  std::ranges::transform(methods, names.begin(), &Method::name);
  return names;
}

// Throws ValueError, with the names that there are.
template <typename Method>
const Method& method_named(const std::vector<Method>& methods, std::string_view name) {
  const auto found = std::ranges::find(methods, name, &Method::name);
  if (found == methods.end()) {
    throw ValueError("'" + excerpt(name) + "': unknown method; " +
                     suggest(name, names_of(methods)));
  }
  return *found;
}

inline const ScalingMethod& scaler_of(const Choice& scale) {
  return method_named(scaling_methods(), scale.method);
}

// Any of the policy's scalers may be fitted with the whole site. If several are, the first tenant's
// method leads the search, and `refitted` gives each of them its settings.
const SiteFitting& site_fitting_of(const Policy& policy);
Policy refitted(const SitePast& past, Policy policy);

// All that the policy's methods read of one tenant.
RequestMetrics metrics_read_by(const Policy& policy, std::size_t tenant);

}  // namespace edgewise
