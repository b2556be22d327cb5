#include "policy/controller.h"

#include <fmt/format.h>

#include "model/capacity.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr int controller_state_version = 1;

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
  const Json& scaler_states = part_of(state, "tenants");
  for (const Tenant& tenant : site.tenants) {
    scalers_.push_back(start_method(scaling_methods(), policy.scale[scalers_.size()], tenant,
                                    part_of(scaler_states, tenant.name.c_str()),
                                    "tenants." + tenant.name));
  }
  sharer_ = start_method(sharing_methods(), policy.share, site, part_of(state, "share"), "share");
  node_scaler_ =
      start_method(power_methods(), policy.power, site, part_of(state, "power"), "power");
  decision_.tenants.resize(scalers_.size());
  open_cpu_.resize(scalers_.size());
}

// A server that is being drained by this very decision is no longer open.
void Controller::count_open_cpu(std::span<const ServerObservation> servers) {
  is_open_.resize(servers.size());
  for (std::size_t server = 0; server < servers.size(); ++server) {
    bool is_open = servers[server].takes_pods();
    for (const ServerOrder& order : decision_.power.orders) {
      is_open &= order.server != server || order.action != ServerOrder::Action::drain;
    }
    if (is_open == is_open_[server]) {
      continue;
    }
    is_open_[server] = is_open;
    const Server& changed = site_->servers[server];
    for (std::size_t tenant = 0; tenant < open_cpu_.size(); ++tenant) {
      const Millicores cpu = may_run_on(site_->tenants[tenant], changed) ? changed.capacity.cpu : 0;
      open_cpu_[tenant] += is_open ? cpu : -cpu;
    }
  }
}

const Decision& Controller::step(const Observation& observation, Seconds now) {
  decision_.power = node_scaler_->step(observation, now);
  count_open_cpu(observation.servers);
  for (std::size_t tenant = 0; tenant < scalers_.size(); ++tenant) {
    TenantObservation seen = observation.tenants[tenant];
    seen.open_cpu = open_cpu_[tenant];
    decision_.tenants[tenant] = scalers_[tenant]->step(seen, now);
  }
  sharer_->step(observation, decision_.tenants, now);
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
