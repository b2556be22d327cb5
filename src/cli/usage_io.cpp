#include "cli/usage_io.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/flags/flag_value.h"
#include "io/timestamps.h"
#include "readers/site/demand_fields.h"
#include "readers/usage/usage_file.h"

namespace edgewise {
namespace {

packing::Usage read_usage_and_warn(const UsageSource& source) {
  try {
    std::vector<std::string> notes;
    packing::Usage usage = read_usage(source, notes);
    std::ranges::transform(notes, notes.begin(), with_flags_for_keys);
    print_warnings(notes);
    return usage;
  } catch (const InputError& error) {
    throw InputError(with_flags_for_keys(error.what()));
  }
}

}  // namespace

std::vector<Flag> usage_reading_flags(UsageOptions& options) {
  std::vector<Flag> flags{
      {"--column", &options.columns, "Take only this column; one for each --usage", "NAME"},
      {"--timezone", &options.timezone, "Of times without an offset (default UTC)", "ZONE"},
      {"--encoding", &options.encoding, "Of files without a byte-order mark (default UTF-8)",
       "NAME"},
      {"--interval", &options.interval,
       "Between rows without times (default 5m), or to gather uneven ones", "DURATION"}};
  std::ranges::move(options.notation.notation_flags(), std::back_inserter(flags));
  return flags;
}

SplitUsage load_usage(const UsageOptions& options) {
  if (!options.columns.empty() && options.columns.size() != options.files.size()) {
    throw InputError("--column: give one for each --usage, in the same order, or none");
  }
  if (std::ranges::count(options.files, "-") > 1) {
    throw InputError("--usage: standard input can be read only once; give the others as files");
  }
  UsageSource source{
      .notation = {.zone = flag_value("--timezone", options.timezone, parse_time_zone),
                   .has_keys = true},
      .encoding = options.encoding};
  options.notation.apply(notation_keys(), std::bind_front(&Notation::set, &source.notation));
  if (options.interval) {
    source.interval_s = flag_value("--interval", *options.interval, parse_interval);
  }
  SplitUsage loaded;
  for (std::size_t index = 0; index < options.files.size(); ++index) {
    const std::string& file = options.files[index];
    source.path = file;
    source.resource = index == 0 ? "cpu" : "memory";
    if (!options.columns.empty()) {
      source.column = options.columns[index];
    }
    packing::Usage& usage = loaded.resources.emplace_back(read_usage_and_warn(source));
    align_usage(usage, file, loaded.resources.front(), options.files.front());
    loaded.split = !options.holdout
                       ? usage.samples
                       : flag_value("--holdout", *options.holdout, [&](std::string_view text) {
                           return parse_split(text, usage, source.notation.zone);
                         });
    require_values(usage, {0, loaded.split}, file);
    if (const auto gaps = describe_gaps(usage)) {
      print_warnings({fmt::format("{}: {}", file, *gaps)});
    }
  }
  return loaded;
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
}

}  // namespace edgewise
