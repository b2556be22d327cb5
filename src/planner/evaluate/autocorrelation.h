#pragma once

#include <optional>

#include "model/site.h"

namespace edgewise {

// From a change in demand to the pods that answer it, at worst: a metrics interval and its lag, an
// HPA period, and the slowest start-up.
Seconds control_delay_s(const Site& site, const Tenant& tenant);

// Whether reacting can work at all: R(T) / R(0) of the demand f, where R(T) = E[f(t) f(t - T)] and
// T is the control delay. The mean is not taken off, so steady demand gives 1.
struct Autocorrelation {
  static constexpr double enough = 0.8;  // from here on, the delay does little harm

  Seconds control_delay_s = 0;
  Seconds lag_s = 0;            // the nearest whole number of the demand's intervals, at least one
  std::optional<double> value;  // nothing if no request came

  bool reacting_works() const { return value.value_or(1) >= enough; }
};

Autocorrelation autocorrelation_at_delay(const Site& site, const History& history,
                                         std::size_t tenant);

}  // namespace edgewise
