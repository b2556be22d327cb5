#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "cli/init_command.h"
#include "cli/mdp_command.h"
#include "cli/plan_command.h"
#include "cli/replay_command.h"
#include "model/errors.h"
#include "model/units.h"

namespace edgewise {
namespace {

using Action = std::function<ExitStatus()>;

// CLI11 alone would read 010 as eight, and wrap -1 round.
CLI::Validator whole_number(std::int64_t least, std::int64_t most) {
  const auto normalise = [=](std::string& text) -> std::string {
    std::string remedy = fmt::format("'{}': write a whole number from {} to {}", text, least, most);
    try {
      const std::int64_t value = parse_integer(text);
      text = std::to_string(value);
      return value < least || value > most ? remedy : std::string();
    } catch (const ValueError&) {
      return remedy;
    }
  };
  return {normalise, ""};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "edgewise " EDGEWISE_VERSION);
    app_.require_subcommand(0, 1);
    add_plan();
    add_replay();
    add_init();
    add_mdp();
  }

  ExitStatus run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? ExitStatus::done : ExitStatus::bad_input;
    }
    if (app_.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app_.help());
      return ExitStatus::bad_input;
    }
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads_);
    return actions_.at(app_.get_subcommands().front())();
  }

 private:
  CLI::App* add_command(const std::string& name, const std::string& job, Action action) {
    CLI::App* command = app_.add_subcommand(name, job);
    actions_[command] = std::move(action);
    command->add_flag("--json", common_.json, "Print one JSON object instead of a table");
    command->add_option("--seed", common_.seed, "Seed of all randomness (default 1)")
        ->transform(whole_number(0, 1'000'000'000'000'000));
    command->add_option("--threads", threads_, "Threads to use (default: every core)")
        ->transform(whole_number(1, 1024));
    return command;
  }

  CLI::Option* add_output(CLI::App* command) {
    const auto store = [this](const std::string& folder) { common_.output = folder; };
    return command->add_option_function<std::string>("-o,--output", store, "Folder for the results")
        ->type_name("DIR");
  }

  void add_site_options(CLI::App* command) {
    command->add_option("SITE", site_.file, "The site file")->required();
    command
        ->add_option("--set", site_.overrides,
                     "Override a key, such as tenants.checkout.slo.latency=300ms")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command
        ->add_option("--runs", site_.runs,
                     "Repeat the replay over this many seeds, with 95% intervals")
        ->transform(whole_number(1, 1000));
  }

  void add_plan() {
    CLI::App* command =
        add_command("plan", "Fit policies, choose one and replay the held-out window",
                    [this] { return run_plan(common_, site_, plan_); });
    add_site_options(command);
    add_output(command)->required();
    for (const auto& [flag, methods] : {std::pair{"--scale", &plan_.scale},
                                        {"--share", &plan_.share},
                                        {"--overcommit", &plan_.overcommit},
                                        {"--placement", &plan_.placement},
                                        {"--power", &plan_.power}}) {
      command->add_option(flag, *methods, "Recommend only these methods")
          ->type_name("A,B")
          ->delimiter(',')
          ->allow_extra_args(false);
    }
    command->add_option("--objective", plan_.objective, "What to minimise (default energy)")
        ->check(CLI::IsMember({"energy", "pod-hours"}));
    command->add_flag("--size", plan_.size, "Also find the fewest servers that will do");
  }

  void add_replay() {
    CLI::App* command =
        add_command("replay", "Replay the held-out window under today's settings or a plan",
                    [this] { return run_replay(common_, site_, replay_); });
    add_site_options(command);
    add_output(command);
    const auto store = [this](const std::string& file) { replay_.plan = file; };
    command
        ->add_option_function<std::string>("--plan", store, "Take the policy from this plan.json")
        ->type_name("PLAN");
  }

  void add_init() {
    CLI::App* command =
        add_command("init", "Write a sample site", [this] { return run_init(common_, init_); });
    command->add_option("--example", init_.example, "Folder for a site file with generated demand")
        ->type_name("DIR")
        ->required();
  }

  void add_mdp() {
    CLI::App* command = add_command("mdp", "Solve and simulate the slot model",
                                    [this] { return run_mdp(mdp_, common_); });
    command->add_option("MODEL", mdp_.model, "The model file")->required();
    command
        ->add_option("--method", mdp_.methods,
                     "Of optimal,conservative,equal,lending,price,constrained (default: all)")
        ->delimiter(',')
        ->allow_extra_args(false);
    command->add_option("--servers", mdp_.servers, "Instead of the file's: 12, or 8..20");
    command->add_option("--discount", mdp_.discount, "Also solve for discounted cost, such as 0.9");
    command->add_option("--runs", mdp_.runs, "Also simulate, this many times (default 40)")
        ->transform(whole_number(1, 10'000));
    command->add_option("--slots", mdp_.slots, "Slots in each simulated run (default 10000)")
        ->transform(whole_number(1, 1'000'000'000));
    command->add_option("--max-sweeps", mdp_.max_sweeps, "Give up a solve after this many sweeps")
        ->transform(whole_number(1, 1'000'000'000));
    command->add_option("--max-memory", mdp_.max_memory, "Refuse what needs more (default 2Gi)");
    add_output(command);
  }

  CLI::App app_{"Finds the least energy with which every tenant's SLO holds.", "edgewise"};
  std::map<const CLI::App*, Action> actions_;
  CommonOptions common_;
  SiteOptions site_;
  PlanOptions plan_;
  ReplayOptions replay_;
  InitOptions init_;
  MdpOptions mdp_;
  int threads_ = tbb::info::default_concurrency();
};

}  // namespace
}  // namespace edgewise

int main(int argc, char** argv) {
  using edgewise::ExitStatus;
  ExitStatus status = ExitStatus::failed;
  try {
    status = edgewise::CommandLine().run(argc, argv);
  } catch (const edgewise::InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = ExitStatus::bad_input;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "edgewise: %s\n", error.what());
  }
  if (std::fflush(stdout) != 0) {
    std::perror("edgewise: cannot write to standard output");
    status = ExitStatus::failed;
  }
  return static_cast<int>(status);
}
