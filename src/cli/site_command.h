#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace edgewise {

// The flags of the commands that take a site file.
struct SiteOptions {
  std::string file;
  std::vector<std::string> overrides;
  int runs = 1;
};

}  // namespace edgewise
