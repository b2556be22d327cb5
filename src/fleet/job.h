#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgewise {

struct FleetJob {
  std::vector<std::string> arguments;          // of `edgewise`, but for --shard
  std::vector<std::filesystem::path> folders;  // absolute; all that the pods read and write
  int shards = 1;
  std::string image;
  std::string claim;
};

// An Indexed Job, as YAML. The claim is mounted so that its pods see the same paths.
std::string fleet_job_manifest(const FleetJob& job);

}  // namespace edgewise
