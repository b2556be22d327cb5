#pragma once

#include "readers/table/headings.h"

namespace edgewise {

// X-Scope-OrgID is the only header known to be no secret, so no other's value is written or kept.
// The chart's checks.yaml has the same rule.
inline bool is_public_header(std::string_view name) {
  return heading_key(name) == "xscopeorgid";
}

}  // namespace edgewise
