#pragma once

#include "cli/command.h"
#include "planner/hosting/hosting.h"
#include "planner/search/search_options.h"

namespace edgewise {

// The flags of `plan` that steer its search, which `fleet` hands on and a plan records.
struct SearchFlags {
  std::vector<std::string> scale;
  std::vector<std::string> share;
  std::vector<std::string> overcommit;
  std::vector<std::string> placement;
  std::vector<std::string> power;
  std::optional<std::string> objective;

  void add_to(std::vector<Flag>& flags);
  // These two throw InputError.
  SearchOptions search_options(std::uint64_t seed) const;
  HostingOptions hosting_options(std::uint64_t seed) const;
  // Throws InputError if the site lacks what the objective needs.
  void check_site(const Site& site) const;
  std::vector<std::string> as_arguments() const;

  Json to_json() const;
  // These flags, and for each that is not given, what `to_json` gave for an earlier plan. Throws
  // InputError if that is damaged.
  SearchFlags laid_over(const Json& recorded) const;
};

}  // namespace edgewise
