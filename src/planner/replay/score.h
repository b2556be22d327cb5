#pragma once

#include <vector>

#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

// A replay's figures over its window, without the warm-up.

struct TenantScore {
  bool slo_met = true;
  RequestCounts requests;
  double within = 1;
  double loss = 0;
  double worst_window_within = 1;  // of the SLO's windows; without one, of the whole run
  double worst_window_loss = 0;
  double budget_spent = 0;  // in that window; above 1, the SLO is missed
  double worst_hour_within = 1;
  Seconds worst_hour_start = 0;
  double worst_day_within = 1;
  double pod_hours = 0;
  std::int64_t pod_starts = 0;
};

struct OtherPodsScore {
  double pod_hours = 0;
  double pending_hours = 0;  // for which they waited for a place

  double share_waiting() const {
    return pending_hours > 0 ? pending_hours / (pod_hours + pending_hours) : 0;
  }
};

struct Score {
  bool slo_met = true;
  double hours = 0;
  double energy_kwh = 0;
  double kwh_on_typical_curve = 0;  // only of a replay that keeps its events
  double cost = 0;                  // 0 if the site has no price
  double co2_kg = 0;                // likewise
  double server_hours = 0;
  double pod_hours = 0;
  std::int64_t power_cycles = 0;  // boots
  std::vector<TenantScore> tenants;
  std::vector<OtherPodsScore> other_pods;
};

Score score_of(const Site& site, const Recording& recording, const Window& window);

// The requests that arrived from one minute of the recording up to another.
RequestCounts requests_in(const std::vector<TenantMinute>& minutes, std::size_t from,
                          std::size_t to);

}  // namespace edgewise
