#include "policy/nodes/calendar_floor.h"

#include <algorithm>

namespace edgewise {
namespace {

// A boot may take twice as long as the site file says. A step passes before it, and one after.
Seconds time_to_be_ready(const Site& site) {
  Seconds boot_s = 0;
  for (const Server& server : site.servers) {
    boot_s = std::max(boot_s, server.may_go_off() ? *server.boot_s : 0);
  }
  return 2 * boot_s + 2 * site.metrics.interval_s;
}

}  // namespace

CalendarFloor::CalendarFloor(const Site& site, const ControlOptions& options)
    : site_(&site),
      start_ahead_s_(time_to_be_ready(site)),
      keep_ahead_s_(options.drain_timeout_s + std::max(site.min_off_s, options.shutdown_timeout_s) +
                    start_ahead_s_) {
  for (const CalendarWindow& window : site.calendar) {
    reasons_.push_back("the calendar keeps it on" +
                       (window.name.empty() ? "" : " for " + window.name));
  }
}

// Looking up a time zone at every step would slow a replay down.
void CalendarFloor::list_openings(UnixTime now) {
  listed_for_ = {now, now + day_s};
  openings_.clear();
  for (std::size_t window = 0; window < site_->calendar.size(); ++window) {
    for (const TimeSpan& span : spans_of(site_->calendar[window].schedule, site_->timezone,
                                         {now, listed_for_.to + keep_ahead_s_})) {
      openings_.push_back({span, window});
    }
  }
}

CalendarFloor::Floor CalendarFloor::at(UnixTime now, int powered) {
  if (now < listed_for_.from || now >= listed_for_.to) {
    list_openings(now);
  }
  const auto all = static_cast<int>(site_->servers.size());
  Floor highest{.servers = std::min(site_->min_servers, all)};
  for (const auto& [span, window] : openings_) {
    if (now >= span.to || now < span.from - keep_ahead_s_) {
      continue;
    }
    const bool is_due = now >= span.from - start_ahead_s_;
    const int servers = std::min(site_->calendar[window].min_servers, is_due ? all : powered);
    if (servers > highest.servers) {
      highest = {servers, reasons_[window]};
    }
  }
  return highest;
}

}  // namespace edgewise
