#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "packing/placement/loads.h"

namespace edgewise::packing {

// Each workload's server, from 0.
using Placement = std::vector<int>;

inline constexpr int unplaced = -1;

// Anti-affinity: which workloads conflict, and so may not share a server.
class Apart {
 public:
  void separate(std::span<const std::size_t> workloads);  // each from every other

  std::span<const std::size_t> conflicts_of(std::size_t workload) const;
  // Whether `workload` may join `server`, once `leaving` has left it.
  bool allows(std::size_t workload, int server, const Placement& placement,
              std::size_t leaving = SIZE_MAX) const;
  // Two conflicting workloads that share a server, if there are any.
  std::optional<std::pair<std::size_t, std::size_t>> broken_pair(const Placement& placement) const;
  int largest_group() const { return largest_group_; }

 private:
  std::vector<std::vector<std::size_t>> conflicts_;
  int largest_group_ = 0;
};

// The numbers of the servers that hold a workload, in rising order.
std::vector<int> servers_in(const Placement& placement);
int count_servers(const Placement& placement);

// With its servers numbered 0, 1, ... in the same order.
Placement without_holes(Placement placement);

// A row for each of servers_in(placement).
Loads server_loads(const Loads& loads, const Placement& placement);

// The share of one server's intervals in which it is short of any resource.
double overload_of(const Loads& servers, std::size_t server);

// The same over all servers in use.
double overload(const Loads& loads, const Placement& placement);

// The indices of `keys` from the largest key down, ties in their order.
std::vector<std::size_t> largest_first(std::span<const float> keys);

}  // namespace edgewise::packing
