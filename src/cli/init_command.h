#pragma once

#include <string>

#include "cli/command.h"

namespace edgewise {

struct InitOptions {
  std::string example;
};

ExitStatus run_init(const CommonOptions& common, const InitOptions& options);

}  // namespace edgewise
