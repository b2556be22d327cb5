#pragma once

#include <string>
#include <vector>

#include "io/yaml_tree.h"

namespace edgewise {

// A site file with each KEY=VALUE of --set applied. Throws InputError.
YamlNode with_overrides(YamlNode tree, const std::vector<std::string>& overrides,
                        std::vector<std::string>& warnings);

}  // namespace edgewise
