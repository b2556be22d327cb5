#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/control_options.h"

namespace edgewise {

// The fewest servers to have powered, by the site's `min_servers` and its calendar. It depends only
// on the time, so a restart loses nothing.
class CalendarFloor {
 public:
  struct Floor {
    int servers = 0;
    std::string_view why;  // empty unless the calendar has raised it
  };

  CalendarFloor(const Site& site, const ControlOptions& options);

  // It rises in time for the servers to be Ready when a window opens. Before that, it holds those
  // of the `powered` that would not stay off for long.
  Floor at(UnixTime now, int powered);

 private:
  struct Opening {
    TimeSpan span;
    std::size_t window = 0;
  };

  void list_openings(UnixTime now);

  const Site* site_;
  Seconds start_ahead_s_;
  Seconds keep_ahead_s_;
  std::vector<std::string> reasons_;  // by window
  TimeSpan listed_for_;               // the steps that `openings_` is enough for
  std::vector<Opening> openings_;
};

}  // namespace edgewise
