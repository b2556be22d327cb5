#pragma once

#include "readers/usage/usage_file.h"

namespace edgewise {

inline constexpr double highest_usage = 1e20;

// As read_usage, for one file.
packing::Usage read_usage_table(const UsageSource& source, std::vector<std::string>& notes);

// The file's name without .csv, .txt, .tsv or .gz.
std::string workload_named_after(const std::filesystem::path& file);

// All gaps. Throws InputError, naming `path`, past the limit on its size.
packing::Usage blank_usage(std::vector<std::string> names, UnixTime start, Seconds interval_s,
                           double samples, const std::filesystem::path& path);

}  // namespace edgewise
