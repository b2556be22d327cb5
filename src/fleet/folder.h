#pragma once

#include <mutex>

#include "fleet/sites.h"
#include "model/errors.h"
#include "model/json.h"

namespace edgewise {

// A fleet's output folder, which several shards may share.
class FleetFolder {
 public:
  struct Planning {
    std::vector<std::string> flags;  // for `plan`
    std::vector<std::string> overrides;
    int threads = 1;
  };

  FleetFolder(std::filesystem::path path, Planning planning);

  // Plans the site in a process of its own, unless its inputs are those of its last plan. Gives
  // `plan`'s exit status, and never throws. Threads may call it at once.
  ExitStatus update(const FleetSite& site) const;

  // Writes `fleet.json` and `index.html` from what every shard has done so far. Returns the JSON.
  Json gather(const std::vector<FleetSite>& sites) const;

 private:
  std::string fingerprint(const FleetSite& site) const;
  Json record_of(const FleetSite& site) const;
  std::pair<Json, int> plan(const FleetSite& site) const;

  std::filesystem::path path_;
  Planning planning_;
  std::string salt_;
  mutable std::mutex writing_;
};

}  // namespace edgewise
