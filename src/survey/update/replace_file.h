#pragma once

#include <filesystem>
#include <string>

namespace edgewise {

std::string bytes_of_file(const std::filesystem::path& path);

// In one rename, so that the path always has a whole file. It follows a symlink, and keeps the
// file's mode and, where it may, its owner. Throws if the file no longer holds `before`.
void replace_file(const std::filesystem::path& path, const std::string& before,
                  const std::string& after);

}  // namespace edgewise
