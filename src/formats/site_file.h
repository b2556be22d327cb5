#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/history_fields.h"

namespace edgewise {

// Reads a site file and its demand. Each override is KEY=VALUE, as given to --set. Throws one
// InputError with every fault found.
Scenario read_site_file(const std::filesystem::path& path,
                        const std::vector<std::string>& overrides, const HistoryNeed& need);

// The site's settings in the keys and units of its file, without `demand` and `holdout`.
Json site_to_json(const Site& site);

}  // namespace edgewise
