#pragma once

#include <vector>

#include "planner/bound/due_work.h"

namespace edgewise {

// Something of which each server offers an amount, and of which the servers that are on must
// together have enough: memory in some pool of servers, places for a large pod, or just servers.
struct ServerNeed {
  // The tenant needs more of it for the work beyond what its least pods can do.
  struct Use {
    std::size_t tenant;
    double free_cores;
    double per_core;
  };

  std::vector<double> offered;  // by each server
  double least = 0;
  std::vector<double> by_minute;  // if all the due work is done; empty if it is always `least`
  std::vector<Use> uses;
};

// All that the site's rules and its pods' reservations ask of the servers. Those of the whole site
// come before those of smaller pools.
std::vector<ServerNeed> needs_of(const Site& site, const History& history, const Window& window,
                                 const DueWork& work);

}  // namespace edgewise
