#pragma once

#include <filesystem>
#include <string>

#include "cluster/kubernetes/client.h"
#include "readers/site/prometheus_fields.h"

namespace edgewise {

// A copy of a site file, in a temporary folder, that is brought up to date as by `init --update`.
class UpdatedSite {
 public:
  // The copy starts as `text`. It prints what has changed. `prometheus` is what the flags say.
  UpdatedSite(const std::filesystem::path& site, const std::string& text, Kubernetes& kubernetes,
              const PrometheusSettings& prometheus);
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
