#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/flags/flag_value.h"
#include "cli/flags/live_flags.h"
#include "io/json_text.h"
#include "live/apply/restore.h"
#include "model/names.h"

namespace edgewise {
namespace {

struct RestoreFlags {
  LiveFlags live;
  bool takes_over = false;
  RestoreOptions scope;
};

ExitStatus run_restore(const CommonOptions& common, const RestoreFlags& flags) {
  LiveOptions options = flags.live.options();
  if (flags.takes_over) {
    options.lease_use = LiveOptions::LeaseUse::borrows;
  }
  if (!flags.scope.controller_to_stop.empty()) {
    flag_value("--stop", flags.scope.controller_to_stop, parse_deployment);
  }
  const ClusterAccess access = flags.live.access();
  flags.live.join_deployed_copy(access, options);
  const auto [restored, kept, left, warnings] =
      restore_cluster(access, options, flags.scope, print_progress);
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
  const auto own = std::make_shared<RestoreFlags>();
  std::vector<Flag> flags{
      {"--servers-only", &own->scope.is_for_servers_only,
       "Start and uncordon the servers, and stop there"},
      {"--take-over", &own->takes_over, "Have a running controller stand by meanwhile"},
      {"--stop", &own->scope.controller_to_stop, "Delete the controller, once all else is done",
       "DEPLOYMENT"}};
  own->live.add_to(flags);
  own->live.add_hook_to(flags);
  own->live.add_timeout_to(flags);
  return {.name = "restore",
          .job = "Put back all that `apply` and `run` changed",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_restore(common, *own); }};
}

}  // namespace edgewise
