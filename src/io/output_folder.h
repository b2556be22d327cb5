#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace edgewise {

// Contents by path, relative to the output folder.
using OutputFiles = std::map<std::filesystem::path, std::string>;

// Throws InputError if `folder` cannot be made or written to. Call it before the long work.
void check_output_folder(const std::filesystem::path& folder);

// Replaces these files together or not at all, and touches no others.
void write_outputs(const std::filesystem::path& folder, const OutputFiles& files);

}  // namespace edgewise
