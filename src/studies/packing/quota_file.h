#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "packing/quota/study.h"

namespace edgewise {

// Throws InputError with every problem that it finds.
packing::QuotaModel read_quota_file(const std::filesystem::path& path,
                                    std::vector<std::string>& warnings);

}  // namespace edgewise
