#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <CLI/CLI.hpp>

#include "cli/command.h"
#include "model/errors.h"
#include "model/units.h"

namespace edgewise {
namespace {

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

class FlagAdder {
 public:
  FlagAdder(CLI::App& parser, const Flag& flag) : parser_(&parser), flag_(&flag) {}

  CLI::Option* operator()(bool* value) const {
    return parser_->add_flag(flag_->name, *value, flag_->help);
  }
  template <typename Text>
  CLI::Option* operator()(Text* value) const {
    return parser_->add_option(flag_->name, *value, flag_->help);
  }
  CLI::Option* operator()(std::vector<std::string>* values) const {
    const bool is_argument = !flag_->name.starts_with('-');
    return parser_->add_option(flag_->name, *values, flag_->help)->allow_extra_args(is_argument);
  }
  CLI::Option* operator()(CommaSeparated list) const {
    return (*this)(list.values)->delimiter(',');
  }
  CLI::Option* operator()(WholeNumber number) const {
    return parser_->add_option(flag_->name, *number.value, flag_->help)
        ->transform(whole_number(number.least, number.most));
  }

 private:
  CLI::App* parser_;
  const Flag* flag_;
};

void add_command(CLI::App& app, const Command& command, CommonOptions& common, int& threads) {
  CLI::App& parser = *app.add_subcommand(command.name, command.job);
  for (const Flag& flag : command.flags) {
    CLI::Option* option = std::visit(FlagAdder(parser, flag), flag.target)->required(flag.required);
    if (!flag.value_name.empty()) {
      option->type_name(flag.value_name);
    }
  }
  if (command.output != OutputFolder::none) {
    const auto store = [&common](const std::string& folder) { common.output = folder; };
    parser.add_option_function<std::string>("-o,--output", store, "Folder for the results")
        ->type_name("DIR")
        ->required(command.output == OutputFolder::required);
  }
  parser.add_flag("--json", common.json, "Print one JSON object instead of a table");
  parser.add_option("--seed", common.seed, "Seed of all randomness (default 1)")
      ->transform(whole_number(0, 1'000'000'000'000'000));
  parser.add_option("--threads", threads, "Threads to use (default: every core)")
      ->transform(whole_number(1, 1024));
}

ExitStatus run_command_line(int argc, char** argv) {
  CLI::App app{"Finds the least energy with which every tenant's SLO holds.", "edgewise"};
  app.set_version_flag("--version", "edgewise " EDGEWISE_VERSION);
  app.require_subcommand(0, 1);
  CommonOptions common;
  int threads = tbb::info::default_concurrency();
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    add_command(app, command, common, threads);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::done : ExitStatus::bad_input;
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
      return command.run(common);
    }
  }
  fmt::print(stderr, "{}", app.help());
  return ExitStatus::bad_input;
}

}  // namespace
}  // namespace edgewise

int main(int argc, char** argv) {
  using edgewise::ExitStatus;
  ExitStatus status = ExitStatus::failed;
  try {
    status = edgewise::run_command_line(argc, argv);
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
