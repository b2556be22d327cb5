#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/units.h"

namespace edgewise {

// Runs a program, with no shell, and gives what it printed. `variables` are added to this process's
// environment. Throws std::runtime_error if it fails. If it prints over 1 MiB or outlasts
// `timeout_s`, its whole process group is killed first.
std::string output_of(const std::vector<std::string>& command,
                      const std::map<std::string, std::string>& variables, Seconds timeout_s);

struct Ended {
  int status = 0;        // 128 + the signal, if one ended it
  std::string messages;  // what it wrote to standard error
};

// Runs a program for as long as it takes, in this process's group. What it prints is dropped.
Ended run_to_end(const std::vector<std::string>& command);

std::string own_host_name();

}  // namespace edgewise
