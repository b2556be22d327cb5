#pragma once

#include <string>
#include <vector>

#include "io/output_folder.h"
#include "packing/overcommit/study.h"

namespace edgewise::packing {

struct OvercommitResults {
  std::string name;
  Usage usage;
  std::size_t split = 0;
  OvercommitOptions options;
  OvercommitStudy study;
};

// Whether the slice's SLA, and its relaxed one, held on the held-out window.
bool promises_held(const OvercommitStudy& study);

std::string overcommit_text(const OvercommitResults& results);
std::string overcommit_json(const OvercommitResults& results);
OutputFiles overcommit_outputs(const OvercommitResults& results);

}  // namespace edgewise::packing
