#pragma once

#include <string>
#include <vector>

#include "model/units.h"

namespace edgewise {

// Runs a program, with no shell, and gives what it printed. `environment` adds NAME=value to this
// process's own. Throws std::runtime_error if it fails, prints over 1 MiB or outlasts `timeout_s`.
std::string output_of(std::vector<std::string> command, std::vector<std::string> environment,
                      Seconds timeout_s);

struct Ended {
  int status = 0;        // 128 + the signal, if one ended it
  std::string messages;  // what it wrote to standard error
};

// Runs a program for as long as it takes, in this process's group. What it prints is dropped.
Ended run_to_end(std::vector<std::string> command);

std::string own_host_name();

}  // namespace edgewise
