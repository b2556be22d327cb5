#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "world/traffic/request_meter.h"

namespace edgewise {

struct Delivery {
  Request request;
  std::uint32_t pod_index = 0;  // the pod's position among its server's
  std::uint32_t next = 0;       // for whoever serves it
};

// The requests that were routed to one server in a step. They come tenant by tenant.
class Inbox {
 public:
  void add(const Request& request, std::uint32_t pod_index) {
    unsorted_.push_back({request, pod_index});
  }

  // Empties it, and gives the requests in order of arrival. They last until the next call.
  std::vector<Delivery>& take_sorted(Seconds from, Seconds until);

 private:
  std::vector<Delivery> unsorted_;
  std::vector<Delivery> sorted_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace edgewise
