#pragma once

#include "model/site.h"

namespace edgewise {

// The most pods of the tenant that its own rules let a server have while another is off, or
// `largest_amount`. Unless it honours taints, a topology spread counts a server that is off as
// having no pods. Every other server may then have only `max_skew` of them.
std::int64_t most_on_one_server(const Tenant& tenant);

}  // namespace edgewise
