#pragma once

#include <string>

#include "mdp/study.h"

namespace edgewise {

// What `mdp --json` prints, and summary.json holds.
std::string mdp_json(const mdp::Results& results);

}  // namespace edgewise
