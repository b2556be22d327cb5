#pragma once

#include <string>
#include <vector>

#include "model/units.h"

namespace edgewise {

// Runs a program, with no shell, and gives what it printed. `environment` adds NAME=value to this
// process's own. Throws std::runtime_error if it fails, prints over 1 MiB or outlasts `timeout_s`.
std::string output_of(std::vector<std::string> command, std::vector<std::string> environment,
                      Seconds timeout_s);

std::string own_host_name();

}  // namespace edgewise
