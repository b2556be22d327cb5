#include "policy/nodes/lingering_pods.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace edgewise {
namespace {

bool has_drained_lately(const NodeObservation& node, Seconds now) {
  // A minute more is for the HPA to sync, and for the controller to see it.
  constexpr Seconds lingers_s = default_down_window_s + minute_s;
  return node.mark.stage == PowerMark::Stage::draining || now - node.mark.stopped_at < lingers_s;
}

// Nothing if the tenant has no HPA, or one with a behaviour.
std::optional<double> target_of_plain_hpa(const Tenant& tenant, const ScaleOrder& order) {
  if (order.kind != ScaleOrder::Kind::hpa) {
    return std::nullopt;
  }
  if (order.hpa != nullptr) {
    const auto percent = static_cast<double>(order.hpa->metrics.front().target);
    return order.hpa->behavior ? std::nullopt : std::optional(percent / 100);
  }
  const auto* own = std::get_if<CurrentHpa>(&tenant.current);
  return own == nullptr || own->behavior ? std::nullopt
                                         : std::optional(own->target_percent / 100.0);
}

}  // namespace

int LingeringPods::pods_called_for(std::size_t tenant, const TenantObservation& seen,
                                   const ScaleOrder& order) const {
  const Tenant& settings = site_->tenants[tenant];
  const std::optional<double> target = target_of_plain_hpa(settings, order);
  if (!target || seen.needed || seen.sample == nullptr || seen.sample->pod_cores.empty()) {
    return most_replicas;
  }
  // A pod that has no sample yet is taken to be as busy as the others.
  const std::vector<double>& sampled = seen.sample->pod_cores;
  const double cores = std::reduce(sampled.begin(), sampled.end()) *
                       std::max(1.0, seen.ready / static_cast<double>(sampled.size()));
  const double pods = std::ceil(cores / (*target * to_cores(settings.pod.nominal_cpu())));
  return static_cast<int>(std::clamp<double>(pods, order.least, most_replicas));
}

void LingeringPods::leave_out(std::size_t tenant, int pods_to_keep) {
  const auto staying = [&](const ServerObservation& server) {
    return server.takes_pods() ? server.pods[tenant] : 0;
  };
  int lingering = -pods_to_keep;
  for (const ServerObservation& server : servers_) {
    lingering += staying(server);
  }
  // As in a scale-down, they go from the server that has most.
  for (; lingering > 0; --lingering) {
    ServerObservation& server = *std::ranges::max_element(servers_, {}, staying);
    --server.pods[tenant];
    server.reserved -= site_->tenants[tenant].pod.reservation();
    tenants_[tenant].replicas = std::max(pods_to_keep, tenants_[tenant].replicas - 1);
  }
}

Observation LingeringPods::left_out_of(const Observation& observation,
                                       std::span<const ScaleOrder> orders, Seconds now) {
  if (std::ranges::none_of(observation.nodes, [&](const NodeObservation& node) {
        return has_drained_lately(node, now);
      })) {
    return observation;
  }
  tenants_.assign(observation.tenants.begin(), observation.tenants.end());
  servers_.assign(observation.servers.begin(), observation.servers.end());
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    leave_out(tenant, pods_called_for(tenant, tenants_[tenant], orders[tenant]));
  }
  Observation without = observation;
  without.tenants = tenants_;
  without.servers = servers_;
  return without;
}

}  // namespace edgewise
