#pragma once

#include <string>

#include "outputs/command_outputs.h"
#include "packing/vector/vector_packing.h"

namespace edgewise::packing {

struct VbpResults {
  std::string name;
  VectorInstance instance;
  int lower_bound = 0;
  int greedy_bins = 0;
  Placement placement;
};

CommandOutputs vbp_outputs(const VbpResults& results);

}  // namespace edgewise::packing
