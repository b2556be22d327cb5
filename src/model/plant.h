#pragma once

#include "model/decision.h"
#include "model/observation.h"

namespace edgewise {

// A site under control, simulated or real: the "plant" of control theory.
class Plant {
 public:
  virtual ~Plant() = default;
  virtual Observation observe_at(Seconds time) = 0;  // runs, or waits, until then
  virtual void apply(const Decision& decision) = 0;
};

}  // namespace edgewise
