#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/yaml_tree.h"

namespace edgewise {

// A site file with each KEY=VALUE of --set applied. Throws InputError.
YamlNode load_site_tree(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides,
                        std::vector<std::string>& warnings);

}  // namespace edgewise
