#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/site.h"

namespace edgewise {

// For each server that may go off, the group of the most frugal one that could take all its pods
// and do all its work.
class StandIns {
 public:
  explicit StandIns(const Site& site);

  // The idle watts that each of the servers that are `on` would save by changing places with one of
  // that group that is off.
  std::vector<Watts> watts_saved(std::span<const std::size_t> on) const;

 private:
  struct StandIn {
    std::size_t group;
    Watts saved;
  };

  std::vector<std::size_t> groups_;  // of each server
  std::vector<int> group_sizes_;
  std::vector<std::optional<StandIn>> stand_ins_;
};

}  // namespace edgewise
