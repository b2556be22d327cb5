#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgewise {

struct FleetSite {
  std::filesystem::path file;  // as it was given
  std::string folder;          // its own, inside the output folder
  std::string label;  // for people: the name as it was typed, or the whole path if names clash
};

// In the order of their folders, each file once. A folder is named after the file, or after the
// file's folder for a `site.yaml`; names that clash get a suffix.
std::vector<FleetSite> fleet_sites(const std::vector<std::string>& files);

struct SiteInputs {
  std::vector<std::filesystem::path> files;  // the site file, and those that it names
  bool asks_prometheus = false;
};

// If the site file cannot be read, it is the only input.
SiteInputs inputs_of_site(const std::filesystem::path& file,
                          const std::vector<std::string>& overrides);

// A hash that changes with the contents of these files, and of all files below these folders.
std::string fingerprint_of(const std::vector<std::filesystem::path>& paths, std::string_view salt);

}  // namespace edgewise
