#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/flags/key_flags.h"
#include "packing/usage.h"

// What the commands that read usage share.
namespace edgewise {

struct UsageOptions {
  std::vector<std::string> files;  // one for each resource
  std::vector<std::string> columns;
  std::string timezone = "UTC";
  std::string encoding;
  std::optional<std::string> interval;
  std::optional<std::string> holdout;
  KeyFlags notation;
};

struct SplitUsage {
  std::vector<packing::Usage> resources;  // with the same workloads and times
  std::size_t split = 0;                  // the first sample that is held out
};

// All but --usage and --holdout, whose help differs.
std::vector<Flag> usage_reading_flags(UsageOptions& options);

// Prints what it assumed, and the gaps.
SplitUsage load_usage(const UsageOptions& options);

void print_warnings(const std::vector<std::string>& warnings);

}  // namespace edgewise
