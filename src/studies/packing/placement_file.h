#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/json.h"
#include "packing/placement/placement.h"

namespace edgewise {

inline constexpr int placement_file_version = 1;

// Each name with its server.
Json placement_to_json(const std::vector<std::string>& names, const packing::Placement& placement);

// The `placement` of what `pack --json` prints. A workload that it lacks is `unplaced`. Throws
// InputError.
packing::Placement read_placement_file(const std::filesystem::path& path,
                                       const std::vector<std::string>& names);

}  // namespace edgewise
