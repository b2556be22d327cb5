#pragma once

#include <cstdint>
#include <vector>

#include "planner/replay/score.h"

namespace edgewise {

class CheckpointedReplay;

inline constexpr Seconds drilled_outage_s = 3 * hour_s;  // for which a failed server stays down

// What a server's failure does to one tenant. Times are counted from the failure.
struct Outage {
  Seconds down_s = 0;   // until its requests cease to fail because of it
  Seconds short_s = 0;  // until the pods that it lost are replaced, or no longer wanted
  double lost = 0;      // requests, beyond those without the failure
  double late = 0;
};

struct FailureCost {
  enum class When : std::uint8_t { peak, fewest_servers };

  When when = When::peak;
  std::size_t server = 0;
  Seconds time = 0;
  Seconds watched_s = drilled_outage_s;  // less if the window ends first
  int servers_on = 0;                    // that one included
  std::vector<Outage> outages;           // for each tenant
  Score score;                           // of the whole window, with the failure in it

  double extra_misses() const;
};

// Fails a server in the held-out minute with the most work, and in the most exposed of those in
// which the fewest servers are on. At each time it gives the server whose failure is worst, and the
// worst comes first. The replay must have kept its events.
std::vector<FailureCost> drill_failures(const Scenario& scenario, CheckpointedReplay& replay);

}  // namespace edgewise
