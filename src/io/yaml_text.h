#pragma once

#include <string>

#include "model/json.h"

namespace edgewise {

// As block YAML, with a final newline. A string is in quotes, unless it is whole lines.
std::string yaml_document(const Json& json);

}  // namespace edgewise
