
#include "cli/deliver.h"
#include "cli/usage_io.h"
#include "studies/packing/quota_file.h"
#include "studies/packing/quota_outputs.h"

namespace edgewise {
namespace {

ExitStatus run_quota(const std::filesystem::path& file, const CommonOptions& common) {
  std::vector<std::string> warnings;
  packing::QuotaResults results{.name = file.stem().string(),
                                .model = read_quota_file(file, warnings)};
  print_warnings(warnings);
  results.runs = study_quota(results.model);
  deliver(common, quota_outputs(results));
  return ExitStatus::done;
}

}  // namespace

Command quota_command() {
  const auto file = std::make_shared<std::string>();
  return {.name = "quota",
          .job = "Share a pool among slices under TDACP's quotas, and under simpler rules",
          .flags = {{"FILE", file.get(), "The pool, its rules and each slice's demand", "", true}},
          .output = OutputFolder::optional,
          .run = [file](const CommonOptions& common) { return run_quota(*file, common); }};
}

}  // namespace edgewise
