#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "packing/usage.h"
#include "readers/table/notation.h"

namespace edgewise {

struct UsageSource {
  std::filesystem::path path;         // a file, a folder with a file for each workload, or "-"
  std::optional<std::string> column;  // to take alone: its heading, or its place from 1
  std::string resource = "cpu";       // what to take otherwise, where one file holds several
  Notation notation;
  std::string encoding;               // of a file without a byte-order mark, if not UTF-8
  std::optional<Seconds> interval_s;  // of a file without times
};

// Reads a table with a column for each workload, or a row for each workload and time, a
// reply of Prometheus, or one workload's file of the Bitbrains, PlanetLab or Google traces. What it
// had to assume goes to `notes`. Throws InputError.
packing::Usage read_usage(const UsageSource& source, std::vector<std::string>& notes);

// Puts the workloads of `usage` in the order of `model`'s. Throws InputError, with both names, if
// their workloads or times differ.
void align_usage(packing::Usage& usage, const std::string& name, const packing::Usage& model,
                 const std::string& model_name);

// Throws InputError if a workload has no value in the samples that are fitted on.
void require_values(const packing::Usage& usage, packing::Stretch fitted, const std::string& name);

// The coverage, if there are gaps.
std::optional<std::string> describe_gaps(const packing::Usage& usage);

// The first sample that `holdout` holds out: a share or a duration at the end, or a time. Throws
// ValueError unless samples are left on both sides.
std::size_t parse_split(std::string_view holdout, const packing::Usage& usage,
                        const std::string& zone);

}  // namespace edgewise
