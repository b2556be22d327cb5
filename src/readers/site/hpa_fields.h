#pragma once

#include "io/field.h"
#include "model/site.h"

namespace edgewise {

// Reads a tenant's `current.hpa`, with its Kubernetes `behavior`.
CurrentHpa read_current_hpa(const Field& hpa);

}  // namespace edgewise
