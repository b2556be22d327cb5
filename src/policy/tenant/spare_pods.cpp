#include "policy/tenant/spare_pods.h"

#include <cmath>

#include "policy/control_options.h"
#include "policy/share/allotment.h"

namespace edgewise {

SparePods::SparePods(const Site& site) : site_(&site), pod_cores_(counted_pod_cores(site)) {}

void SparePods::give_way(const Observation& observation, std::span<Advice> advice, Seconds now) {
  tenants_.clear();
  for (std::size_t tenant = 0; tenant < observation.tenants.size(); ++tenant) {
    if (observation.tenants[tenant].needed &&
        std::holds_alternative<Replicas>(advice[tenant].order)) {
      tenants_.push_back(tenant);
    }
  }
  if (!tenants_.empty()) {
    make_room(observation.tenants, advice);
    let_others_go_first(observation, advice, now);
  }
}

// Raises any count that is below its tenant's need. The room for that, and for a rollout's extra
// pods, is taken from the others' spare pods in proportion.
void SparePods::make_room(std::span<const TenantObservation> tenants,
                          std::span<Advice> advice) const {
  double lacking_cores = 0;
  double spare_cores = 0;
  for (const std::size_t tenant : tenants_) {
    const TenantObservation& seen = tenants[tenant];
    const int spare = std::get<Replicas>(advice[tenant].order).count - *seen.needed;
    (spare < 0 ? lacking_cores : spare_cores) += std::abs(spare) * pod_cores_[tenant];
    if (seen.deployment.is_rolling_out) {
      const int extra = seen.ready + seen.starting + seen.pending - seen.replicas;
      lacking_cores += std::max(0, extra) * pod_cores_[tenant];
    }
  }
  if (lacking_cores == 0) {
    return;
  }
  const double share_to_give = lacking_cores < spare_cores ? lacking_cores / spare_cores : 1;
  for (const std::size_t tenant : tenants_) {
    int& count = std::get<Replicas>(advice[tenant].order).count;
    const int spare = count - *tenants[tenant].needed;
    if (spare < 0) {
      count = *tenants[tenant].needed;
      advice[tenant].reason = "its load needs more than the servers bring";
    } else if (spare > 0) {
      count -= static_cast<int>(std::ceil(share_to_give * spare));
      advice[tenant].reason = "it gives room to pods that are needed more";
    }
  }
}

// While a server comes up for pods that are waiting, spare pods must not take it first.
void SparePods::let_others_go_first(const Observation& observation, std::span<Advice> advice,
                                    Seconds now) const {
  const auto is_coming_up = [&](const NodeObservation& node) {
    return node.mark.stage == PowerMark::Stage::booting ||
           (node.is_ready &&
            now - node.ready_changed < scheduling_patience_s + site_->metrics.interval_s);
  };
  if (!observation.has_waiting_pods() || std::ranges::none_of(observation.nodes, is_coming_up)) {
    return;
  }
  for (const std::size_t tenant : tenants_) {
    const TenantObservation& seen = observation.tenants[tenant];
    int& count = std::get<Replicas>(advice[tenant].order).count;
    if (const int most = std::max(*seen.needed, seen.ready + seen.starting); count > most) {
      count = most;
      advice[tenant].reason = "other pods wait for the server that is coming up";
    }
  }
}

}  // namespace edgewise
