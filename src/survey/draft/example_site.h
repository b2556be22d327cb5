#pragma once

#include <cstdint>

#include "io/output_folder.h"

namespace edgewise {

// A commented `site.yaml`, and two weeks of generated demand for each of its tenants.
OutputFiles example_site(std::uint64_t seed);

}  // namespace edgewise
