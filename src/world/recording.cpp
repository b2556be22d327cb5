#include "world/recording.h"

namespace edgewise {

Recording Recording::until(Seconds time) const {
  Recording part = *this;
  if (time >= end) {
    return part;
  }
  part.end = time;
  part.site.resize(static_cast<std::size_t>(std::ceil((time - start) / minute_s)));
  for (auto* workloads : {&part.tenants, &part.other_pods}) {
    for (std::vector<TenantMinute>& minutes : *workloads) {
      minutes.resize(part.minutes());
    }
  }
  const auto is_later = [&](Seconds stamp) { return stamp >= time; };
  std::erase_if(part.replica_events, [&](const auto& event) { return is_later(event.time); });
  std::erase_if(part.server_events, [&](const auto& event) { return is_later(event.time); });
  std::erase_if(part.pods, [&](const PodLife& pod) { return is_later(pod.placed); });
  for (PodLife& pod : part.pods) {
    for (Seconds* stamp : {&pod.ready, &pod.stopped, &pod.gone}) {
      *stamp = is_later(*stamp) ? never : *stamp;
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
