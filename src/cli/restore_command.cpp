#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/live_flags.h"
#include "formats/json_text.h"
#include "live/restore.h"

namespace edgewise {
namespace {

ExitStatus run_restore(const CommonOptions& common, const LiveFlags& flags) {
  LiveOptions options = flags.options();
  const ClusterAccess access = flags.access();
  flags.join_deployed_copy(access, options);
  const auto [restored, left, warnings] = restore_cluster(access, options);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  if (common.json) {
    fmt::print("{}", json_text({{"restored", restored}, {"left", left}}));
  } else if (restored.empty() && left.empty()) {
    fmt::print("There is nothing to put back.\n");
  } else {
    for (const std::string& object : restored) {
      fmt::print("Restored {}\n", object);
    }
    for (const std::string& object : left) {
      fmt::print("NOT restored: {}\n", object);
    }
  }
  return left.empty() ? ExitStatus::done : ExitStatus::missed;
}

}  // namespace

Command restore_command() {
  const auto own = std::make_shared<LiveFlags>();
  std::vector<Flag> flags;
  own->add_to(flags);
  return {.name = "restore",
          .job = "Put back all that `run` changed",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_restore(common, *own); }};
}

}  // namespace edgewise
