#include "cli/apply_io.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <iostream>

#include "io/json_text.h"
#include "live/apply/step_text.h"

namespace edgewise {
namespace {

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
      fmt::print("{}\n",
                 report.changes_the_running_plan
                     ? "Applied, and it is the running plan. `edgewise plans` lists the others."
                     : "Applied. `edgewise restore` undoes it.");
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

}  // namespace

void ApplyFlags::add_to(std::vector<Flag>& flags) {
  flags.insert(flags.end(),
               {{"--dry-run", &is_dry_run, "Check and show the changes, and stop there"},
                {"--yes", &is_confirmed, "Do not ask"}});
  live.add_to(flags);
  live.add_timeout_to(flags);
}

ExitStatus apply_and_tell(const CommonOptions& common, const ApplyFlags& flags,
                          const StandalonePlan& plan, const ClusterAccess& access,
                          LiveOptions options, Handover* handover) {
  using Outcome = ApplyReport::Outcome;
  if (handover != nullptr) {
    options.lease_use = LiveOptions::LeaseUse::borrows;
  }
  std::vector<std::string> warned;
  const auto warn = [&](const ApplyReport& report) {
    for (const std::string& warning : report.warnings) {
      if (std::ranges::count(warned, warning) == 0) {
        fmt::print(stderr, "warning: {}\n", warned.emplace_back(warning));
      }
    }
  };
  const ApplyDialogue dialogue{
      .show =
          [&](const ApplyReport& shown) {
            fmt::print(common.json ? stderr : stdout, "{}", steps_text(shown.steps));
            if (shown.changes_the_running_plan) {
              fmt::print(common.json ? stderr : stdout,
                         "The controller will run this plan in place of its own.\n");
            }
            std::fflush(stdout);
            warn(shown);
          },
      .confirm = [&] { return flags.is_confirmed || ask_to_go_on(); },
      .progress = print_progress};
  const ApplyReport report =
      apply_plan(plan, access, options, flags.is_dry_run, dialogue, handover);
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
                                {"changes_the_running_plan", report.changes_the_running_plan},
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

}  // namespace edgewise
