#pragma once

#include <string_view>
#include <vector>

#include "io/field.h"
#include "model/site.h"
#include "readers/site/demand_fields.h"

namespace edgewise {

// How much demand a command needs.
struct HistoryNeed {
  std::string_view command;
  Seconds whole_s = 0;
  Seconds fitted_s = 0;
};

inline constexpr HistoryNeed plan_needs{"plan", 3 * day_s, day_s};
inline constexpr HistoryNeed replay_needs{"replay", day_s, 0};

// Reads each tenant's `demand` and the site's `holdout` into the scenario's history and held-out
// window.
void read_history(const Field& root, const std::vector<Field>& tenants, const DemandPlaces& places,
                  const HistoryNeed& need, Scenario& scenario);

}  // namespace edgewise
