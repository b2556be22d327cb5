#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/flags/live_flags.h"
#include "io/json_text.h"
#include "live/apply/restore.h"

namespace edgewise {
namespace {

ExitStatus run_restore(const CommonOptions& common, const LiveFlags& flags) {
  LiveOptions options = flags.options();
  const ClusterAccess access = flags.access();
  flags.join_deployed_copy(access, options);
  const auto [restored, kept, left, warnings] = restore_cluster(access, options, print_progress);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  if (common.json) {
    Json json = {{"restored", restored}, {"left", left}};
    if (!kept.empty()) {
      json["kept"] = kept;
    }
    fmt::print("{}", json_text(json));
  } else if (restored.empty() && left.empty()) {
    fmt::print("There is nothing to put back.\n");
  } else {
    for (const std::string& object : restored) {
      fmt::print("Restored {}\n", object);
    }
    for (const std::string& fields : kept) {
      fmt::print("Kept, as its owner has changed it since: {}\n", fields);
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
  own->add_hook_to(flags);
  own->add_timeout_to(flags);
  return {.name = "restore",
          .job = "Put back all that `apply` and `run` changed",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_restore(common, *own); }};
}

}  // namespace edgewise
