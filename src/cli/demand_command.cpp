#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/flag_value.h"
#include "formats/demand_fields.h"
#include "formats/demand_file.h"
#include "formats/demand_summary.h"
#include "formats/json_text.h"

namespace edgewise {
namespace {

struct DemandFlags {
  std::string file;
  std::string zone = "UTC";
  std::map<std::string_view, std::optional<std::string>> by_key;
  bool csv = false;
};

std::string flag_of_key(std::string_view key) {
  std::string flag = fmt::format("--{}", key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

// The readers name the site file's keys, such as `unit`. Here each is a flag.
std::string with_flags_for_keys(std::string message) {
  std::vector<std::string_view> keys = demand_option_keys();
  keys.emplace_back("timezone");
  for (const std::string_view key : keys) {
    const std::string quoted = fmt::format("`{}`", key);
    if (const std::size_t at = message.find(quoted); at != std::string::npos) {
      message.replace(at, quoted.size(), flag_of_key(key));
    }
  }
  return message;
}

DemandReading read_with_flags(const DemandFlags& flags) {
  DemandOptions options;
  options.notation.zone = flag_value("--timezone", flags.zone, parse_time_zone);
  for (const auto& [key, value] : flags.by_key) {
    if (value) {
      flag_value(flag_of_key(key), *value,
                 std::bind_front(set_demand_option, std::ref(options), key));
    }
  }
  try {
    return read_demand(flags.file, options);
  } catch (const InputError& error) {
    throw InputError(with_flags_for_keys(error.what()));
  }
}

ExitStatus run_demand(const CommonOptions& common, const DemandFlags& flags) {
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
  const auto keyed = [&](std::string_view key, const char* help, const char* value_name) {
    return Flag{flag_of_key(key), &flags->by_key[key], help, value_name};
  };
  return {
      .name = "demand",
      .job = "Show how a file of demand is read",
      .flags = {{"FILE", &flags->file, "A table, an access log or JSON; - is standard input", "",
                 true},
                keyed("column", "The series to read, or * for their sum", "NAME"),
                keyed("unit", "What a value is", "count|rate|counter|request"),
                {"--timezone", &flags->zone, "Of times with no offset (default UTC)", "ZONE"},
                keyed("encoding", "If there is no byte-order mark (default UTF-8)", "NAME"),
                keyed("interval", "Gather the requests into intervals of this length", "DURATION"),
                keyed("date_order", "How to read 01/02/2024", "day-first|month-first"),
                keyed("repeated_hour", "Which, if clocks show a time twice", "first|second"),
                keyed("decimal", "How to read 1.234", "point|comma"),
                {"--csv", &flags->csv, "Print the series as timestamp,requests"}},
      .run = [flags](const CommonOptions& common) { return run_demand(common, *flags); }};
}

}  // namespace edgewise
