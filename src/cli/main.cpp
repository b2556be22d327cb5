#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "cli/command.h"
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

  CLI::App app_{"Finds the least energy with which every tenant's SLO holds.", "edgewise"};
  std::map<const CLI::App*, Action> actions_;
  CommonOptions common_;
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
