#include "world/recording.h"

namespace edgewise {

Recording Recording::until(Seconds time) const {
  Recording part = *this;
  part.end = time;
  part.site.resize(static_cast<std::size_t>(std::ceil((time - start) / minute_s)));
  for (auto* workloads : {&part.tenants, &part.other_pods}) {
    for (std::vector<TenantMinute>& minutes : *workloads) {
      minutes.resize(part.minutes());
    }
  }
  return part;
}

void Recording::clear() {
  std::ranges::fill(site, SiteMinute{});
  for (auto* workloads : {&tenants, &other_pods}) {
    for (std::vector<TenantMinute>& minutes : *workloads) {
      std::ranges::fill(minutes, TenantMinute{});
    }
  }
  replica_events.clear();
  server_events.clear();
  pods.clear();
}

}  // namespace edgewise
