#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "calibration/load_test.h"

namespace edgewise {

// Reads the output of hey, k6, JMeter or Locust, or Azure Functions' durations of 2019. `name`
// chooses one kind of request, or one of Azure's functions. Throws InputError.
std::vector<LoadStage> read_load_test(const std::filesystem::path& path, const std::string& name);

}  // namespace edgewise
