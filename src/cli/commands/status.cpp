#include <fmt/format.h>

#include "cli/flags/flag_value.h"
#include "cli/flags/live_flags.h"
#include "io/json_text.h"
#include "live/status/site_status.h"
#include "live/status/status_text.h"
#include "model/names.h"

namespace edgewise {
namespace {

ExitStatus run_status(const CommonOptions& common, const LiveFlags& flags) {
  std::optional<std::string> in_namespace;
  if (flags.lease_namespace) {
    in_namespace = flag_value("--namespace", *flags.lease_namespace, parse_namespace);
  }
  Kubernetes kubernetes(flags.access());
  const Json status = site_status(kubernetes, in_namespace);
  fmt::print("{}", common.json ? json_text(status) : status_text(status));
  return ExitStatus::done;
}

}  // namespace

Command status_command() {
  const auto own = std::make_shared<LiveFlags>();
  std::vector<Flag> flags;
  own->add_access_to(flags);
  return {.name = "status",
          .job = "Show a cluster's servers, SLOs, savings and problems",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_status(common, *own); }};
}

}  // namespace edgewise
