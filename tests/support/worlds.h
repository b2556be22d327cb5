#pragma once

#include <vector>

#include "support/sites.h"
#include "world/world.h"

namespace edgewise {

inline Decision order_replicas(const std::vector<int>& counts) {
  Decision decision;
  for (const int count : counts) {
    decision.tenants.push_back({ScaleOrder::Kind::count, count, count});
  }
  return decision;
}

inline Decision order_node(std::size_t node, PowerMark::Stage stage, Hook hook = Hook::none) {
  return {.nodes = {{.node = node, .mark = {.stage = stage}, .hook = hook}}};
}

inline Recording run_with_replicas(const Site& site, const History& history,
                                   const std::vector<int>& counts) {
  World world(site, history, all_of_history(history), {.keeps_events = true});
  world.apply(order_replicas(counts));
  return std::move(world).finish();
}

inline RequestCounts all_requests(const Recording& recording, std::size_t tenant = 0) {
  RequestCounts counts;
  for (const TenantMinute& minute : recording.tenants[tenant]) {
    counts += minute.requests;
  }
  return counts;
}

inline double all_joules(const Recording& recording) {
  double joules = 0;
  for (const SiteMinute& minute : recording.site) {
    joules += minute.joules;
  }
  return joules;
}

}  // namespace edgewise
