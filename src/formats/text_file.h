#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace edgewise {

// The file as UTF-8, unpacked if it is gzip. A byte-order mark names its encoding; without one it
// is UTF-8. Throws InputError if it cannot be read or unpacks to more than `limit_mib`.
std::string read_text(const std::filesystem::path& path, std::size_t limit_mib);

}  // namespace edgewise
