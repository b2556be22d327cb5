#pragma once

#include <optional>
#include <vector>

#include "model/site.h"

namespace edgewise {

// What a meter showed of servers of one kind.
struct PowerReadings {
  std::vector<WattsAtLoad> on;
  std::vector<Watts> unseen;  // while the server reported no CPU use at all, as when it is off
};

struct PowerFit {
  Watts idle = 0;
  std::optional<Watts> peak;       // none if the load varied too little to show a slope
  std::vector<WattsAtLoad> curve;  // at loads that were reached; empty if a line fits
  std::optional<Watts> standby;
  double lowest_load = 0;  // outside these two, the figures are extrapolated
  double highest_load = 0;
};

// In whole watts, which never fall as the load rises. Nothing if not even `idle` can be told.
std::optional<PowerFit> fit_power(const PowerReadings& readings);

}  // namespace edgewise
