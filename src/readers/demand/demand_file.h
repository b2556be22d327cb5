#pragma once

#include <filesystem>
#include <string>

#include "readers/demand/demand_reading.h"

namespace edgewise {

// Reads a table, an access log or a monitoring system's JSON; the contents tell which. Throws
// InputError with the line and the remedy.
DemandReading read_demand(const std::filesystem::path& path, const DemandOptions& options);

// The same for a caller that shows no notes: a unit that would be assumed is refused.
Series read_demand_file(const std::filesystem::path& path, const DemandOptions& options);

// As `timestamp,requests`, with an empty cell for a gap. It reads back as the same series.
std::string demand_csv(const Series& counts);

}  // namespace edgewise
