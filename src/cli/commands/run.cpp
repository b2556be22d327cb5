#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/flags/flag_value.h"
#include "cli/flags/live_flags.h"
#include "cli/flags/prometheus_flags.h"
#include "io/json_text.h"
#include "live/runtime/plan_source.h"
#include "live/runtime/recording.h"
#include "live/runtime/runner.h"
#include "model/errors.h"
#include "model/names.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

struct RunFlags {
  std::string plan;
  LiveFlags live;
  PrometheusFlags prometheus;
  std::vector<std::string> apply;
  std::optional<std::string> drain_timeout;
  std::optional<std::string> shutdown_timeout;
  std::optional<std::string> listen;
  std::optional<std::string> record;
  std::optional<std::string> check;
  bool follows_renewals = false;
  bool publishes_status = false;
  std::string owner;
};

std::atomic<bool> is_told_to_stop = false;

LiveOptions live_options(const RunFlags& flags) {
  LiveOptions options = flags.live.options();
  options.lease_use = LiveOptions::LeaseUse::lends;
  for (const std::string& action : flags.apply) {
    if (action == "scale") {
      options.applies_scale = true;
    } else if (action == "drain") {
      options.applies_drain = true;
    } else if (action == "power") {
      options.applies_power = true;
    } else {
      throw InputError(fmt::format("--apply: '{}': write scale, drain or power", excerpt(action)));
    }
  }
  if (options.applies_drain && options.applies_power) {
    throw InputError("--apply: drain leaves the power on, and power does not; give one of them");
  }
  if (options.applies_power && options.power_hook.empty()) {
    throw InputError("--apply power: nothing could switch a server; give --power-hook PROGRAM");
  }
  read_time_limit("--drain-timeout", flags.drain_timeout, options.drain_timeout_s);
  read_time_limit("--shutdown-timeout", flags.shutdown_timeout, options.shutdown_timeout_s);
  return options;
}

ExitStatus run_check(const CommonOptions& common, const RunFlags& flags) {
  const auto [steps, different, skipped, line] =
      check_recording(read_standalone_plan(flags.plan), *flags.check);
  if (common.json) {
    Json counts = {{"steps", steps}, {"different", different}};
    if (skipped > 0) {
      counts["skipped"] = skipped;
    }
    fmt::print("{}", json_text(counts));
  } else {
    fmt::print("{} of {} recorded decisions are the same{}.\n", steps - different, steps,
               line ? fmt::format("; the first that differs is on line {}", *line) : "");
  }
  if (skipped > 0) {
    fmt::print(
        stderr,
        "warning: {} more are of another plan or release, or cut short, and are not checked\n",
        skipped);
  }
  return different == 0 ? ExitStatus::done : ExitStatus::missed;
}

ExitStatus run_controller(const CommonOptions& common, const RunFlags& flags) {
  if (flags.check) {
    return run_check(common, flags);
  }
  RunSettings settings{
      .plan = flags.plan,
      .options = live_options(flags),
      .prometheus = flags.prometheus.settings_for_any_url(),
      .listen = flags.listen,
      .record = flags.record,
      .follows_renewals = flags.follows_renewals,
      .publishes_status = flags.publishes_status,
      .owner = flags.owner.empty() ? "" : flag_value("--owner", flags.owner, parse_deployment),
      .logs_for_people = !common.json && isatty(STDOUT_FILENO) != 0};
  StandalonePlan plan = read_runnable_plan(settings.plan, settings.prometheus.url);
  if (!flags.shutdown_timeout) {
    settings.options.shutdown_timeout_s = shutdown_timeout_for(plan.site);
  }
  settings.access = flags.live.access();
  if (settings.options.applies_anything() || flags.follows_renewals || flags.publishes_status) {
    flags.live.join_deployed_copy(settings.access, settings.options);
  }
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup it is to outlive its terminal.
    if (std::signal(signal, [](int /*which*/) { is_told_to_stop = true; }) == SIG_IGN &&
        signal == SIGHUP) {
      std::signal(signal, SIG_IGN);
    }
  }
  std::signal(SIGPIPE, [](int /*which*/) {});
  run_live(settings, std::move(plan), is_told_to_stop);
  return ExitStatus::done;
}

}  // namespace

Command run_command() {
  const auto own = std::make_shared<RunFlags>();
  std::vector<Flag> flags{
      {"PLAN", &own->plan, "A plan.json, which is read again whenever it changes", "", true},
      {"--apply", CommaSeparated{&own->apply}, "What it may change; without this it only watches",
       "scale,drain|power"},
      {"--listen", &own->listen, "Serve /metrics, /healthz, /readyz and /why", "HOST:PORT"},
      {"--renewals", &own->follows_renewals,
       "Run the plans that `renew` keeps, in place of this one"},
      {"--publish-status", &own->publishes_status, "For `status`, also while it only watches"},
      {"--owner", &own->owner, "With which the published status is deleted", "CONFIGMAP"},
      {"--drain-timeout", &own->drain_timeout, "Default 10m", "DURATION"},
      {"--shutdown-timeout", &own->shutdown_timeout,
       "For a stopped node to cease being Ready (default 5m)", "DURATION"},
      {"--record", &own->record, "Append every observation and decision", "FILE"},
      {"--check", &own->check, "Only feed such a file to the controller, offline", "FILE"}};
  own->live.add_to(flags);
  own->live.add_hook_to(flags);
  own->prometheus.add_address_to(flags);
  return {.name = "run",
          .job = "Follow a plan on a real cluster",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_controller(common, *own); }};
}

}  // namespace edgewise
