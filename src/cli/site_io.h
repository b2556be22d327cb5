#pragma once

#include <string>

#include "cli/command.h"
#include "io/output_folder.h"
#include "planner/evaluate/evaluation.h"
#include "planner/evaluate/replanner.h"
#include "readers/site/history_fields.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

// The first and last steps of the commands that take a site file.

struct SiteOptions {
  std::string file;
  std::vector<std::string> overrides;
  std::optional<std::string> offline;
  std::optional<int> runs;
  // What is read in the place of `file`. The paths in it still start from the folder of `file`.
  std::optional<std::filesystem::path> updated_copy;
  PrometheusSettings prometheus;  // what the flags say
};

// A site file's `prometheus` under the flags. The file's credentials go only to the file's address.
std::optional<PrometheusSettings> with_flags_laid_over(std::optional<PrometheusSettings> written,
                                                       const PrometheusSettings& given);

std::vector<Flag> site_flags(SiteOptions& site);
Flag runs_flag(SiteOptions& site);

struct LoadedSite {
  Scenario scenario;
  SiteReader read_again;  // it does not ask Prometheus again, and prints no warning
};

// Reads the site file, prints its warnings, and makes sure that the results will have somewhere to
// go.
LoadedSite load_site(const CommonOptions& common, const SiteOptions& site, const HistoryNeed& need);

// `plan.json` and the manifests. `search` is from `SearchFlags::to_json`.
OutputFiles plan_files(const Scenario& scenario, const Evaluation& evaluation, const Json& search);

// The last lines in the terminal: where the report is, and what to do next.
std::string closing_lines(const CommonOptions& common, const std::string& next_step);

// Writes `files` with the summary, events and report, and prints the findings and `next_step`.
ExitStatus deliver(const CommonOptions& common, const Scenario& scenario,
                   const Evaluation& evaluation, OutputFiles files, const std::string& next_step);

}  // namespace edgewise
