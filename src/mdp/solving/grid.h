#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "mdp/model.h"

namespace edgewise::mdp {

// One tenant's part in a grid. Counts above its queue's size all act alike, and are merged.
struct Axis {
  Tenant tenant;
  Histogram arrivals;
  std::vector<Histogram> service;  // by the number of servers: the paper's Eq. 1
  std::vector<double> lost;        // expected in a slot, by the requests waiting: Eq. 5
  std::size_t stride = 1;          // between this queue's lengths in a block

  int length() const { return tenant.queue + 1; }
  int waiting_at(std::size_t cell) const { return static_cast<int>(cell / stride % length()); }
};

// The states of some tenants that share servers. An allocation gives each a number of servers,
// and a cell gives each a queue length. A state is `allocation * block() + cell`; state 0 is the
// empty one.
class Grid {
 public:
  static constexpr int none = -1;

  Grid(std::span<const Tenant> tenants, int servers);

  const std::vector<Axis>& axes() const { return axes_; }
  std::size_t tenants() const { return axes_.size(); }
  // Tenants by rising stride. The longest queue is contiguous, which suits the vector units.
  const std::vector<std::size_t>& inner_first() const { return inner_first_; }

  int servers() const { return servers_; }
  int allocations() const { return static_cast<int>(shares_.size() / tenants()); }
  std::size_t block() const { return block_; }
  std::size_t states() const { return block_ * allocations(); }
  std::size_t state(int allocation, std::size_t cell) const { return allocation * block_ + cell; }
  std::size_t cell_of(std::span<const int> queues) const;

  // Allocations are in dictionary order, so that one with a server more comes later.
  std::span<const int> shares(int allocation) const {
    return std::span(shares_).subspan(allocation * tenants(), tenants());
  }
  int allocation_of(std::span<const int> wanted) const;
  int one_more(int allocation, std::size_t tenant) const {
    return one_more_[allocation * tenants() + tenant];
  }
  int one_fewer(int allocation, std::size_t tenant) const {
    return one_fewer_[allocation * tenants() + tenant];
  }
  const Histogram& service(int allocation, std::size_t tenant) const {
    return axes_[tenant].service[shares(allocation)[tenant]];
  }

 private:
  void list_allocations();
  void link_allocations();

  int servers_;
  std::vector<Axis> axes_;
  std::vector<std::size_t> inner_first_;
  std::size_t block_ = 1;
  std::vector<int> shares_;
  std::vector<int> one_more_;
  std::vector<int> one_fewer_;
};

using SharedGrid = std::shared_ptr<const Grid>;

SharedGrid make_grid(std::span<const Tenant> tenants, int servers);
SharedGrid make_grid(const Tenant& tenant, int servers);

// The size of a grid, known without building it. In doubles, as it may be astronomical.
struct GridSize {
  double states = 0;
  double bytes = 0;       // to solve and evaluate it
  double sweep_work = 0;  // multiply-adds in one backup, roughly
};

GridSize size_of(std::span<const Tenant> tenants, int servers);
GridSize size_of(const Tenant& tenant, int servers);
GridSize size_of(const Grid& grid);

// At most `servers`, and no more than are sure to empty the tenant's full queue in one slot.
int useful_servers(const Tenant& tenant, int servers);

}  // namespace edgewise::mdp
