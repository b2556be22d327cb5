#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "planner/evaluate/site_change.h"
#include "planner/hosting/hosting.h"
#include "planner/search/search_options.h"

namespace edgewise {

// Reads the site file again, with these arguments of --set after the user's own. Any thread may
// call it. Throws InputError.
using SiteReader = std::function<Scenario(const std::vector<std::string>& set)>;

// Plans the site again with a change, by the steps of `plan`, so that an operator who makes the
// change gets the very figures that were promised. Threads may share it.
class Replanner {
 public:
  Replanner(SiteReader read, HostingOptions hosting, SearchOptions search)
      : read_(std::move(read)), hosting_(std::move(hosting)), search_(std::move(search)) {}

  const SearchOptions& options() const { return search_; }

  // With its workloads placed, and before its model is checked. These two give nothing if `plan`
  // would refuse the changed site.
  std::optional<Scenario> scenario_with(const SiteChange& change) const;
  std::optional<PlannedChange> plan_with(SiteChange change) const;

 private:
  SiteReader read_;
  HostingOptions hosting_;
  SearchOptions search_;
};

}  // namespace edgewise
