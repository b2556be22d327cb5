#pragma once

#include <string>
#include <vector>

#include "io/output_folder.h"
#include "packing/quota/study.h"

namespace edgewise::packing {

struct QuotaResults {
  std::string name;
  QuotaModel model;
  std::vector<QuotaRun> runs;
};

std::string quota_text(const QuotaResults& results);
std::string quota_json(const QuotaResults& results);
OutputFiles quota_outputs(const QuotaResults& results);

}  // namespace edgewise::packing
