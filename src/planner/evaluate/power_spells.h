#pragma once

#include <vector>

#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

// One time that a server was powered. What came before the recording is `-never`, and what it did
// not reach is `never`.
struct PowerSpell {
  Seconds started = -never;
  Seconds ready = -never;
  Seconds stopped = never;
  Seconds off = never;
};

// For each server, in order, from a recording that keeps its events.
std::vector<std::vector<PowerSpell>> power_spells(const Site& site, const Recording& recording);

}  // namespace edgewise
