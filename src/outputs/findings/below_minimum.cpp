#include "outputs/findings/below_minimum.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/number_text.h"
#include "planner/bound/standing_rules.h"

namespace edgewise {
namespace {

struct TimeBelowMinimum {
  Seconds all_s = 0;
  Seconds longest_s = 0;  // on end
  int fewest_pods = 0;
};

TimeBelowMinimum time_below(int minimum, std::size_t tenant, const Recording& recording,
                            const Window& window) {
  TimeBelowMinimum below{.fewest_pods = minimum};
  Seconds on_end_s = 0;
  for (std::size_t minute = recording.minute_at(window.start); minute < recording.minutes();
       ++minute) {
    const TenantMinute& seen = recording.tenants[tenant][minute];
    const Seconds length_s = recording.length_of(minute);
    const auto pods = static_cast<int>(std::lround(seen.pod_s / length_s));
    if (pods >= minimum || seen.pending_s == 0) {
      on_end_s = 0;
      continue;
    }
    on_end_s += length_s;
    below.all_s += length_s;
    below.longest_s = std::max(below.longest_s, on_end_s);
    below.fewest_pods = std::min(below.fewest_pods, pods);
  }
  return below;
}

}  // namespace

std::vector<std::string> below_minimum_warnings(const Scenario& scenario, const Result& result) {
  const Site& site = scenario.site;
  const Seconds passing_s =
      10 * minute_s +
      std::ranges::max_element(site.servers, {}, &Server::boot_s)->boot_s.value_or(0);
  std::vector<std::string> warnings;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const int minimum = least_pods(site, scenario.history, tenant);
    const TimeBelowMinimum below = time_below(minimum, tenant, result.recording, scenario.held_out);
    if (below.longest_s > passing_s) {
      warnings.push_back(fmt::format(
          "{} is below its minimum of {} for {:.1f} of {:.1f} hours, with as few as {} placed. Its "
          "other pods stay Pending, as no server has a place for them.",
          site.tenants[tenant].name, count_text(minimum, "pod"), below.all_s / hour_s,
          result.score().hours, below.fewest_pods));
    }
  }
  return warnings;
}

}  // namespace edgewise
