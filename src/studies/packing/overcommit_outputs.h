#pragma once

#include <string>
#include <vector>

#include "outputs/command_outputs.h"
#include "packing/overcommit/study.h"

namespace edgewise::packing {

struct OvercommitResults {
  std::string name;
  std::string time_zone;
  Usage usage;
  std::size_t split = 0;
  OvercommitOptions options;
  OvercommitStudy study;
};

// Whether the slice's SLA, and its relaxed one, held on the held-out window.
bool promises_held(const OvercommitStudy& study);

CommandOutputs overcommit_outputs(const OvercommitResults& results);

}  // namespace edgewise::packing
