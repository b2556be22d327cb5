#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <iostream>

#include "cli/flags/live_flags.h"
#include "io/json_text.h"
#include "live/apply/apply.h"
#include "live/apply/step_text.h"

namespace edgewise {
namespace {

struct ApplyOptions {
  std::string plan;
  LiveFlags live;
  bool is_dry_run = false;
  bool is_confirmed = false;
};

bool ask_to_go_on() {
  fmt::print(stderr, "Apply these changes? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  answer = boost::to_lower_copy(boost::trim_copy(answer));
  return answer == "y" || answer == "yes";
}

void print_outcome(const ApplyReport& report) {
  using Outcome = ApplyReport::Outcome;
  switch (report.outcome) {
    case Outcome::nothing_to_do:
      fmt::print("There is nothing to change: the cluster is as the plan wants it.\n");
      break;
    case Outcome::shown:
      fmt::print("The server accepts these changes. Nothing was changed.\n");
      break;
    case Outcome::applied:
      fmt::print("Applied. `edgewise restore` undoes it.\n");
      break;
    case Outcome::refused:
      fmt::print("Refused. Nothing was changed.\n");
      break;
    case Outcome::failed:
      fmt::print("{}\n",
                 report.left.empty()
                     ? "Failed. Everything is put back."
                     : "Failed, and not all is put back; run this again, or `edgewise restore`.");
  }
}

ExitStatus run_apply(const CommonOptions& common, const ApplyOptions& flags) {
  using Outcome = ApplyReport::Outcome;
  const StandalonePlan plan = read_standalone_plan(flags.plan);
  LiveOptions options = flags.live.options();
  const ClusterAccess access = flags.live.access();
  flags.live.join_deployed_copy(access, options);
  std::vector<std::string> warned;
  const auto warn = [&](const ApplyReport& report) {
    for (const std::string& warning : report.warnings) {
      if (std::ranges::count(warned, warning) == 0) {
        fmt::print(stderr, "warning: {}\n", warned.emplace_back(warning));
      }
    }
  };
  const ApplyDialogue dialogue{.show =
                                   [&](const ApplyReport& shown) {
                                     fmt::print(common.json ? stderr : stdout, "{}",
                                                steps_text(shown.steps));
                                     std::fflush(stdout);
                                     warn(shown);
                                   },
                               .confirm = [&] { return flags.is_confirmed || ask_to_go_on(); },
                               .progress = print_progress};
  const ApplyReport report = apply_plan(plan, access, options, flags.is_dry_run, dialogue);
  warn(report);
  for (const std::string& problem : report.problems) {
    fmt::print(stderr, "error: {}\n", problem);
  }
  for (const std::string& object : report.left) {
    fmt::print(stderr, "NOT put back: {}\n", object);
  }
  if (common.json) {
    constexpr std::array outcomes{"nothing to do", "dry run", "applied", "refused", "failed"};
    fmt::print("{}", json_text({{"version", 1},
                                {"outcome", outcomes[static_cast<std::size_t>(report.outcome)]},
                                {"changes", steps_to_json(report.steps)},
                                {"problems", report.problems},
                                {"left", report.left},
                                {"warnings", report.warnings}}));
  } else {
    print_outcome(report);
  }
  if (report.outcome == Outcome::failed) {
    return ExitStatus::failed;
  }
  return report.outcome == Outcome::refused ? ExitStatus::bad_input : ExitStatus::done;
}

}  // namespace

Command apply_command() {
  const auto own = std::make_shared<ApplyOptions>();
  std::vector<Flag> flags = {
      {"PLAN", &own->plan, "The plan.json that `plan` wrote", "", true},
      {"--dry-run", &own->is_dry_run, "Check and show the changes, and stop there"},
      {"--yes", &own->is_confirmed, "Do not ask"}};
  own->live.add_to(flags);
  own->live.add_timeout_to(flags);
  return {.name = "apply",
          .job = "Give a cluster a plan's HPA settings and CPU requests",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_apply(common, *own); }};
}

}  // namespace edgewise
