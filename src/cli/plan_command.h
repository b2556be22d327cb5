#pragma once

#include "cli/site_command.h"

namespace edgewise {

struct PlanOptions {
  std::vector<std::string> scale;
  std::vector<std::string> share;
  std::vector<std::string> overcommit;
  std::vector<std::string> placement;
  std::vector<std::string> power;
  std::string objective = "energy";
  bool size = false;
};

ExitStatus run_plan(const CommonOptions& common, const SiteOptions& site,
                    const PlanOptions& options);

}  // namespace edgewise
