#pragma once

#include "cli/command.h"
#include "planner/hosting/hosting.h"
#include "planner/search/search_options.h"

namespace edgewise {

// The flags of `plan` that steer its search, which `fleet` hands on.
struct SearchFlags {
  std::vector<std::string> scale;
  std::vector<std::string> share;
  std::vector<std::string> overcommit;
  std::vector<std::string> placement;
  std::vector<std::string> power;
  std::string objective = "energy";

  void add_to(std::vector<Flag>& flags);
  // These two throw InputError.
  SearchOptions search_options(std::uint64_t seed) const;
  HostingOptions hosting_options(std::uint64_t seed) const;
  // Throws InputError if the site lacks what the objective needs.
  void check_site(const Site& site) const;
  std::vector<std::string> as_arguments() const;
};

}  // namespace edgewise
