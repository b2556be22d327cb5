#include "outputs/findings/servers_on.h"

#include <algorithm>
#include <cmath>

#include "model/local_clock.h"

namespace edgewise {
namespace {

std::optional<int> servers_at_night(const Scenario& scenario, const Recording& recording) {
  constexpr Seconds night_ends = 6 * hour_s;
  LocalClock clock(scenario.site.timezone, scenario.history.start);
  std::vector<int> counts;
  for (std::size_t minute = recording.minute_at(scenario.held_out.start);
       minute < recording.minutes(); ++minute) {
    const Seconds time = recording.start_of(minute);
    if (std::fmod(time + clock.offset_at(time), day_s) < night_ends) {
      counts.push_back(servers_on_in(recording, minute));
    }
  }
  std::ranges::sort(counts);
  return counts.empty() ? std::nullopt : std::optional(counts[counts.size() / 2]);
}

int servers_at_peak(const Scenario& scenario, const Recording& recording) {
  constexpr std::size_t minutes_an_hour = 60;
  std::pair<Seconds, int> busiest;  // an hour's CPU time, and its servers
  for (std::size_t first = recording.minute_at(scenario.held_out.start);
       first < recording.minutes(); first += minutes_an_hour) {
    const std::size_t end = std::min(first + minutes_an_hour, recording.minutes());
    Seconds work_s = 0;
    for (std::size_t tenant = 0; tenant < recording.tenants.size(); ++tenant) {
      work_s += requests_in(recording.tenants[tenant], first, end).offered *
                scenario.site.tenants[tenant].service.cpu_per_request_s;
    }
    for (std::size_t minute = first; minute < end; ++minute) {
      busiest = std::max(busiest, std::pair(work_s, servers_on_in(recording, minute)));
    }
  }
  return busiest.second;
}

}  // namespace

int servers_on_in(const Recording& recording, std::size_t minute) {
  constexpr double rounding = 1e-6;
  return static_cast<int>(
      std::ceil(recording.site[minute].server_s / recording.length_of(minute) - rounding));
}

ServersOn servers_on(const Scenario& scenario, const Recording& recording) {
  return {servers_at_night(scenario, recording), servers_at_peak(scenario, recording)};
}

}  // namespace edgewise
