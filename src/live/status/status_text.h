#pragma once

#include <string>

#include "model/json.h"

namespace edgewise {

// What `site_status` gives, for people.
std::string status_text(const Json& status);

}  // namespace edgewise
