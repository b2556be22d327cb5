#pragma once

#include <string>

#include "model/json.h"

namespace edgewise {

// Whether two values of a key are the same amount, or differ by no more than measuring it again
// would explain. `is_measured` is for a key that is exact elsewhere.
bool is_close(const std::string& key, const Json& one, const Json& other, bool is_measured = false);

}  // namespace edgewise
