#pragma once

#include <string>
#include <vector>

#include "model/resources.h"
#include "model/series.h"

namespace edgewise {

// Something that is placed once and not scaled, such as a VM or a database.
struct Workload {
  std::string name;
  Series cores;
  Series memory_bytes;  // empty if unknown
};

// A server that runs workloads.
struct Host {
  std::size_t server = 0;
  std::vector<std::size_t> workloads;
  Resources reserved;
  bool was_kept_on = false;  // by the site file itself
};

// Where the workloads run, and what is set aside for them.
struct Hosting {
  std::string placement_method;
  std::string overcommit_method;
  std::vector<Host> hosts;
};

}  // namespace edgewise
