#include "fleet/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "io/yaml_text.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr int image_user = 65532;  // as in scripts/image

// For each top-level folder in use, the deepest folder that holds all of `folders` below it.
std::vector<std::filesystem::path> common_folders(
    const std::vector<std::filesystem::path>& folders) {
  std::map<std::filesystem::path, std::filesystem::path> by_top;
  for (const std::filesystem::path& folder : folders) {
    if (!folder.has_relative_path()) {
      throw InputError("--job: a volume cannot be mounted at /; keep the files in a folder");
    }
    std::filesystem::path& common =
        by_top.emplace(*std::next(folder.begin()), folder).first->second;
    while (std::ranges::mismatch(common, folder).in1 != common.end()) {
      common = common.parent_path();
    }
  }
  std::vector<std::filesystem::path> commons;
  commons.reserve(by_top.size());
  for (const auto& [top, common] : by_top) {
    commons.push_back(common);
  }
  return commons;
}

Json mounts_of(const FleetJob& job) {
  const std::vector<std::filesystem::path> folders = common_folders(job.folders);
  Json mounts = Json::array();
  for (const std::filesystem::path& folder : folders) {
    mounts.push_back({{"name", "fleet"}, {"mountPath", folder.string()}});
    if (folders.size() > 1) {
      mounts.back()["subPath"] = folder.relative_path().string();
    }
  }
  return mounts;
}

Json container_of(const FleetJob& job) {
  Json arguments = Json::array();
  for (const std::string& argument : job.arguments) {
    // Kubernetes expands $(NAME), and reads $$ as $.
    arguments.push_back(boost::replace_all_copy(argument, "$", "$$"));
  }
  arguments.push_back(fmt::format("--shard=$(JOB_COMPLETION_INDEX)/{}", job.shards));
  const Json index = {
      {"fieldPath", "metadata.annotations['batch.kubernetes.io/job-completion-index']"}};
  return {{"name", "fleet"},
          {"image", job.image},
          {"command", {"edgewise"}},
          {"args", arguments},
          {"env",
           Json::array({{{"name", "JOB_COMPLETION_INDEX"}, {"valueFrom", {{"fieldRef", index}}}}})},
          {"resources", {{"requests", {{"cpu", "2"}, {"memory", "1Gi"}}}}},
          {"volumeMounts", mounts_of(job)}};
}

}  // namespace

std::string fleet_job_manifest(const FleetJob& job) {
  const Json volume = {{"name", "fleet"}, {"persistentVolumeClaim", {{"claimName", job.claim}}}};
  // A bad site or a missed SLO would be the same on a retry.
  const Json no_retry = {{"action", "FailIndex"},
                         {"onExitCodes", {{"operator", "In"}, {"values", {2, 3}}}}};
  const Json pod = {{"restartPolicy", "Never"},
                    {"securityContext", {{"fsGroup", image_user}}},
                    {"containers", Json::array({container_of(job)})},
                    {"volumes", Json::array({volume})}};
  return yaml_document({{"apiVersion", "batch/v1"},
                        {"kind", "Job"},
                        {"metadata", {{"name", "edgewise-fleet"}}},
                        {"spec",
                         {{"completionMode", "Indexed"},
                          {"completions", job.shards},
                          {"parallelism", job.shards},
                          {"backoffLimitPerIndex", 3},
                          {"podFailurePolicy", {{"rules", Json::array({no_retry})}}},
                          {"template", {{"spec", pod}}}}}});
}

}  // namespace edgewise
