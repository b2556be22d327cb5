#pragma once

#include <string>

namespace edgewise {

std::string gzipped(std::string text);
// Throws ValueError if it is damaged, or unpacks to more than `most_bytes`.
std::string gunzipped(std::string bytes, std::size_t most_bytes);

}  // namespace edgewise
