#pragma once

#include <string>

#include "io/output_folder.h"
#include "packing/vector/vector_packing.h"

namespace edgewise::packing {

struct VbpResults {
  std::string name;
  VectorInstance instance;
  int lower_bound = 0;
  int greedy_bins = 0;
  Placement placement;
};

std::string vbp_text(const VbpResults& results);
std::string vbp_json(const VbpResults& results);
OutputFiles vbp_outputs(const VbpResults& results);

}  // namespace edgewise::packing
