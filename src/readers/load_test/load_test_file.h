#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "calibration/load_test.h"

namespace edgewise {

// Reads the output of `hey -o csv`, Locust's *_stats.csv or *_stats_history.csv, or Azure
// Functions' durations of 2019. `name` chooses one of Locust's rows or Azure's functions. Throws
// InputError.
std::vector<LoadStage> read_load_test(const std::filesystem::path& path, const std::string& name);

}  // namespace edgewise
