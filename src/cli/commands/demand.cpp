#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/flags/flag_value.h"
#include "cli/flags/key_flags.h"
#include "cli/usage_io.h"
#include "io/json_text.h"
#include "outputs/readings/demand_summary.h"
#include "outputs/readings/usage_summary.h"
#include "readers/demand/demand_file.h"
#include "readers/site/demand_fields.h"

namespace edgewise {
namespace {

struct DemandFlags {
  std::string file;
  std::string zone = "UTC";
  KeyFlags keys;
  bool csv = false;
  bool is_usage = false;
};

DemandReading read_with_flags(const DemandFlags& flags) {
  DemandOptions options;
  options.notation.zone = flag_value("--timezone", flags.zone, parse_time_zone);
  flags.keys.apply(demand_option_keys(), std::bind_front(set_demand_option, std::ref(options)));
  try {
    return read_demand(flags.file, options);
  } catch (const InputError& error) {
    throw InputError(with_flags_for_keys(error.what()));
  }
}

ExitStatus show_usage(const CommonOptions& common, const DemandFlags& flags) {
  if (flags.csv || flags.keys.value("unit")) {
    throw InputError("--csv and --unit are for demand; leave them out with --usage");
  }
  UsageOptions options{.files = {flags.file},
                       .timezone = flags.zone,
                       .encoding = flags.keys.value("encoding").value_or(""),
                       .interval = flags.keys.value("interval"),
                       .notation = flags.keys};
  if (const auto& column = flags.keys.value("column")) {
    options.columns = {*column};
  }
  const Json summary = usage_summary(load_usage(options).resources.front());
  fmt::print("{}", common.json ? json_text(summary) : usage_summary_text(summary));
  return ExitStatus::done;
}

ExitStatus show_demand(const CommonOptions& common, const DemandFlags& flags) {
  if (flags.csv && common.json) {
    throw InputError("--csv and --json both print the result; give one");
  }
  const DemandReading reading = read_with_flags(flags);
  for (const std::string& note : reading.notes) {
    fmt::print(stderr, "warning: {}\n", with_flags_for_keys(note));
  }
  if (flags.csv) {
    fmt::print("{}", demand_csv(reading.counts));
    return ExitStatus::done;
  }
  const Json summary = demand_summary(reading, flags.zone);
  fmt::print("{}", common.json ? json_text(summary) : demand_summary_text(summary));
  return ExitStatus::done;
}

}  // namespace

Command demand_command() {
  const auto flags = std::make_shared<DemandFlags>();
  KeyFlags& keys = flags->keys;
  Command command{
      .name = "demand",
      .job = "Show how a file of demand or usage is read",
      .flags = {{"FILE", &flags->file, "A table, an access log or JSON; - is standard input", "",
                 true},
                keys.flag("column", "The series to read, or * for their sum", "NAME"),
                keys.flag("unit", "What a value is", "count|rate|counter|request"),
                {"--timezone", &flags->zone, "Of times with no offset (default UTC)", "ZONE"},
                keys.flag("encoding", "If there is no byte-order mark (default UTF-8)", "NAME"),
                keys.flag("interval", "Gather the requests into intervals of this length",
                          "DURATION"),
                {"--csv", &flags->csv, "Print the series as timestamp,requests"},
                {"--usage", &flags->is_usage, "Read workloads' usage, as pack does"}},
      .run = [flags](const CommonOptions& common) {
        return flags->is_usage ? show_usage(common, *flags) : show_demand(common, *flags);
      }};
  std::ranges::move(keys.notation_flags(), std::back_inserter(command.flags));
  return command;
}

}  // namespace edgewise
