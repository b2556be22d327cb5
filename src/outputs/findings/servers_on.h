#pragma once

#include <optional>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// Servers that are on or booting, at any moment of the minute.
int servers_on_in(const Recording& recording, std::size_t minute);

// On the held-out window.
struct ServersOn {
  std::optional<int> at_night;  // the median from 00:00 to 06:00 on the site's clock, if the window
                                // has any of that
  int at_peak = 0;              // the most in the hour whose requests need the most CPU
};

ServersOn servers_on(const Scenario& scenario, const Recording& recording);

}  // namespace edgewise
