#pragma once

#include <string>
#include <vector>

#include "outputs/command_outputs.h"
#include "packing/quota/study.h"

namespace edgewise::packing {

struct QuotaResults {
  std::string name;
  QuotaModel model;
  std::vector<QuotaRun> runs;
};

CommandOutputs quota_outputs(const QuotaResults& results);

}  // namespace edgewise::packing
