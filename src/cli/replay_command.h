#pragma once

#include "cli/site_command.h"

namespace edgewise {

struct ReplayOptions {
  std::optional<std::filesystem::path> plan;
};

ExitStatus run_replay(const CommonOptions& common, const SiteOptions& site,
                      const ReplayOptions& options);

}  // namespace edgewise
