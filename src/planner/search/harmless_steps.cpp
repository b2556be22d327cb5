#include "planner/search/harmless_steps.h"

#include <algorithm>

#include "model/scheduling/site_fit.h"
#include "world/kubernetes/scheduler.h"

namespace edgewise {
namespace {

// With every server on, and each tenant at its fewest pods. Spare pods give way to a rollout.
bool has_room_to_roll(const Site& as_written, const Assessment& assessed) {
  const Site site = with_cpu_requests(as_written, assessed.policy);
  const Scheduler scheduler(site);
  std::vector<ServerObservation> servers = empty_servers(site);
  std::vector<std::size_t> rolling;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    if (has_spare_pods(site, assessed.policy, tenant)) {
      continue;
    }
    for (int pod = 0; pod < assessed.trial.tenants[tenant].fewest_replicas; ++pod) {
      if (const auto server = scheduler.choose(servers, tenant)) {
        scheduler.fit().place(tenant, servers[*server]);
      }
    }
    if (site.tenants[tenant].rolls_with_extra_pod()) {
      rolling.push_back(tenant);
    }
  }
  return std::ranges::all_of(
      rolling, [&](std::size_t tenant) { return scheduler.choose(servers, tenant).has_value(); });
}

// Pods that wait for much longer have no place, whatever that does to an SLO.
bool waits_little_more(double before, double after) {
  constexpr double little = 0.02;
  return after <= before + little;
}

bool keeps_its_own(const TenantTrial& before, const TenantTrial& after) {
  return (after.has_margin() || !before.has_margin()) &&
         waits_little_more(before.share_waiting, after.share_waiting);
}

}  // namespace

// A very low target costs little energy, but makes an HPA start and stop pods at every ripple.
bool starts_few_more_pods(const Assessment& first, const Assessment& tuned) {
  const auto is_few_more = [](double before, double after) { return after <= 1.25 * before + 1; };
  return std::ranges::equal(first.trial.tenants, tuned.trial.tenants, is_few_more,
                            &TenantTrial::starts_an_hour, &TenantTrial::starts_an_hour);
}

bool does_no_harm(const Site& site, const Assessment& first, const Assessment& tuned) {
  return adds_little(first.trial, tuned.trial) && starts_few_more_pods(first, tuned) &&
         std::ranges::equal(first.trial.tenants, tuned.trial.tenants, keeps_its_own) &&
         std::ranges::equal(first.trial.other_pods_waiting, tuned.trial.other_pods_waiting,
                            waits_little_more) &&
         (has_room_to_roll(site, tuned) || !has_room_to_roll(site, first));
}

}  // namespace edgewise
