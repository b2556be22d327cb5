#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"

namespace edgewise {

struct MdpOptions {
  std::string model;
  std::vector<std::string> methods;  // default: all that fit
  std::optional<std::string> servers;
  std::optional<std::string> discount;
  std::optional<int> runs;
  std::optional<int> slots;
  std::optional<int> max_sweeps;
  std::string max_memory = "2Gi";
};

ExitStatus run_mdp(const MdpOptions& options, const CommonOptions& common);

}  // namespace edgewise
