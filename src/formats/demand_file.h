#pragma once

#include <filesystem>
#include <string>

#include "model/series.h"

namespace edgewise {

// Reads a `timestamp,requests` CSV file: the requests in each interval. The first and last
// intervals of the result have values. Throws InputError with the line and the remedy.
Series read_demand_file(const std::filesystem::path& path, const std::string& zone);

}  // namespace edgewise
