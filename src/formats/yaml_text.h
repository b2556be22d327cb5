#pragma once

#include <string>

#include "model/json.h"

namespace edgewise {

// As block YAML, with every string in quotes and a final newline.
std::string yaml_document(const Json& json);

}  // namespace edgewise
