#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "packing/vector/vector_packing.h"

namespace edgewise {

// The number of dimensions, the capacities, the number of kinds of item, and then each kind's sizes
// and count. A negative size is taken as given, with a warning. Throws InputError.
packing::VectorInstance read_vbp_file(const std::filesystem::path& path,
                                      std::vector<std::string>& warnings);

}  // namespace edgewise
