#include "policy/controller.h"

#include <fmt/format.h>

#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr int controller_state_version = 1;

Json saved_part(const Json& state, const std::string& key) {
  return state.contains(key) ? state[key] : Json();
}

template <typename Method, typename Subject>
auto start_method(const std::vector<Method>& methods, const Choice& choice, const Subject& subject,
                  const Json& state, std::string_view place) {
  try {
    return method_named(methods, choice.method).start(subject, choice.settings, state);
  } catch (const ValueError& error) {
    throw ValueError(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace

Controller::Controller(const Site& site, const Policy& policy, const Json& state) : site_(&site) {
  if (!state.is_null()) {
    integer_at(state, "version", 1, controller_state_version);
  }
  const Json scaler_states = saved_part(state, "tenants");
  for (const Tenant& tenant : site.tenants) {
    scalers_.push_back(start_method(scaling_methods(), policy.scale[scalers_.size()], tenant,
                                    saved_part(scaler_states, tenant.name),
                                    "tenants." + tenant.name));
  }
  sharer_ =
      start_method(sharing_methods(), policy.share, site, saved_part(state, "share"), "share");
  node_scaler_ =
      start_method(power_methods(), policy.power, site, saved_part(state, "power"), "power");
  decision_.tenants.resize(scalers_.size());
}

const Decision& Controller::step(const Observation& observation, Seconds now) {
  for (std::size_t tenant = 0; tenant < scalers_.size(); ++tenant) {
    decision_.tenants[tenant] = scalers_[tenant]->step(observation.tenants[tenant], now);
  }
  sharer_->step(observation, decision_.tenants, now);
  decision_.power = node_scaler_->step(observation, now);
  return decision_;
}

Json Controller::state() const {
  Json tenants = Json::object();
  for (std::size_t tenant = 0; tenant < scalers_.size(); ++tenant) {
    tenants[site_->tenants[tenant].name] = scalers_[tenant]->state();
  }
  return {{"version", controller_state_version},
          {"tenants", tenants},
          {"share", sharer_->state()},
          {"power", node_scaler_->state()}};
}

}  // namespace edgewise
