#pragma once

#include <vector>

#include "model/plant.h"
#include "model/site.h"

namespace edgewise {

// Works out, with the scheduler's own rule, whether a set of servers holds every pod and leaves
// headroom. Headroom is counted in the mean server of that set: 0.5 is room for half a server's
// worth of any one tenant's pods, whether CPU, memory or the pod limit runs out first.
class Room {
 public:
  Room(const Site& site, double headroom_servers);

  // Starts from the servers that stay powered, booting ones included, with Pending pods placed.
  void observe(const Observation& observation);

  bool is_used(std::size_t server) const { return layout_.servers[server].takes_pods(); }

  // Takes the server into use if it can hold a pod of a tenant that is short of room.
  bool try_with(std::size_t server);
  // Moves its pods to the others, unless a tenant that can run on it would then be short of room.
  bool try_without(std::size_t server);

 private:
  struct Layout {
    std::vector<ServerObservation> servers;
    std::vector<int> unplaced;  // pods of each tenant
  };
  struct Size {
    Resources pod;
    std::vector<std::int64_t> pods_when_empty;  // on each server
    std::vector<std::size_t> tenants;
  };

  bool would_help(std::size_t server) const;
  void place_pods();
  bool lacks_headroom(const Size& size) const;
  bool lacks_cpu() const;

  const Site* site_;
  double headroom_servers_;
  std::vector<Size> sizes_;  // tenants whose pods are alike are checked once
  std::vector<double> most_cores_a_pod_;

  Layout layout_;
  Layout saved_;
  double used_cores_ = 0;
  std::vector<std::size_t> short_tenants_;
};

}  // namespace edgewise
