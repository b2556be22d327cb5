#pragma once

#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>

#include "model/site.h"

// The step before the search: workloads are placed and reserved, and tenants get what is left.
namespace edgewise {

struct HostingOptions {
  std::set<std::string> placement;   // the methods that may be used; empty for the default
  std::set<std::string> overcommit;  // likewise
  std::uint64_t seed = 1;
};

// The site cannot hold its workloads. The message gives the cause.
struct UnplaceableWorkloads : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// From the fitted window alone. Throws InputError if a workload has no value there.
Hosting plan_hosting(const Scenario& scenario, const HostingOptions& options);

// Keeps the server on, and takes the reservation from its capacity.
void set_aside(const Resources& reserved, Server& server);

// Does so for each host, and adds its workloads' CPU use to the history.
void apply_hosting(Hosting hosting, Scenario& scenario);

// The site as its file gave it.
Site site_without_hosting(const Scenario& scenario);

// A host's workloads in the held-out window.
struct HostUse {
  double mean_cores = 0;
  double peak_cores = 0;
  double within_reservation = 0;  // these two are shares of the intervals
  double overload = 0;            // past all the CPU that the server has for them
};

HostUse held_out_use(const Scenario& scenario, const Host& host);

}  // namespace edgewise
