#pragma once

#include <filesystem>
#include <string>

#include "model/series.h"

namespace edgewise {

// Reads a `timestamp,requests` CSV file: the requests in each interval, at least one of which has
// a value. Throws InputError with the line and the remedy.
Series read_demand_file(const std::filesystem::path& path, const std::string& zone);

}  // namespace edgewise
