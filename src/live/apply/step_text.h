#pragma once

#include <string>
#include <vector>

#include "live/apply/steps.h"

namespace edgewise {

// Each object's before and after, for people and for programs. Steps that change only a record are
// left out.
std::string steps_text(const std::vector<Step>& steps);
Json steps_to_json(const std::vector<Step>& steps);

}  // namespace edgewise
