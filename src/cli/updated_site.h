#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace edgewise {

// A copy of a site file, in a temporary folder, that `init --update` has brought up to date.
class UpdatedSite {
 public:
  // `arguments` are those of `init`. Throws std::runtime_error with its message if it fails.
  UpdatedSite(const std::filesystem::path& site, const std::vector<std::string>& arguments);
  UpdatedSite(const UpdatedSite&) = delete;
  UpdatedSite& operator=(const UpdatedSite&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  struct Folder {
    Folder();
    ~Folder();

    std::filesystem::path path;
  };

  Folder folder_;
  std::filesystem::path path_;
};

}  // namespace edgewise
