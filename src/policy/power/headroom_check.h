#pragma once

#include <vector>

#include "policy/power/expected_pods.h"
#include "world/kubernetes/scheduler.h"

namespace edgewise {

// Works out, with the scheduler's own rule, whether a set of servers holds every pod, has the CPU
// that is needed, and leaves headroom. Headroom is counted in the mean server of that set: 0.5 is
// half a server of CPU, and room for half a server's worth of any one tenant's pods, whether CPU,
// memory or anything else runs out first, but for no more than the tenant may have or is likely to
// add. A tenant with spare pods gets no such room: only the pods that it needs must fit.
class HeadroomCheck {
 public:
  // `likely_pods` has, for each tenant, the most that it is likely to add during a boot.
  HeadroomCheck(const Site& site, double headroom_servers, std::vector<int> likely_pods);

  // Starts from the servers that stay powered, booting ones included, with Pending pods placed.
  void observe(const Observation& observation);
  void need_cores(double cores);                    // at speed 1
  void need_room_for(std::vector<int> other_pods);  // that each other workload is expected to have
  void need_room_to_roll();  // for one more pod of each tenant, until the next `observe`

  bool is_used(std::size_t server) const { return layout_.servers[server].takes_pods(); }
  bool is_short() const { return lacks_cpu_ || !short_tenants_.empty() || expected_.lack_room(); }

  // Takes the server into use if it can hold a pod of a tenant that is short of room.
  bool try_with(std::size_t server);
  void take(std::size_t server);  // the same, whatever is short
  // Moves its pods to the others, unless a tenant that can run on it would then be short of room.
  bool try_without(std::size_t server);
  // Whether the others have enough in all, which is far quicker to tell.
  bool would_add_up_without(std::size_t server) const;
  void give_up(std::size_t server);  // the same, whatever is then short

 private:
  struct Layout {
    std::vector<ServerObservation> servers;
    std::vector<int> unplaced;  // pods of each tenant
  };
  // Servers whose pods had no room elsewhere, and all that this depended on. Pods come and go far
  // less often than the controller steps.
  struct Refusals {
    Layout layout;
    std::vector<int> most_to_add;
    std::vector<bool> can_surge;
    std::vector<std::optional<int>> needed;
    std::vector<std::size_t> servers;
  };
  // Tenants whose pods are alike and may go to the same servers are checked once.
  struct Kind {
    Resources pod;
    int spread;
    bool has_spare_pods;
    bool rolls;
    std::vector<std::int64_t> pods_when_empty;  // on each server
    std::vector<std::size_t> tenants;
  };

  void group_tenants();
  bool depends_on_other_pods(std::size_t tenant) const;
  bool would_take(std::size_t tenant, std::size_t server);
  bool would_help(std::size_t server);
  bool can_remember_refusals() const;
  void forget_stale_refusals();
  bool pods_fit_elsewhere(std::size_t server);
  bool pods_fit_after_a_move(std::size_t server);
  bool replacements_fit(std::size_t server);
  bool has_lost_a_place() const;
  int pods_to_move(std::size_t tenant, std::size_t server) const;
  void switch_off(std::size_t server);
  void move_pods_from(std::size_t server);
  void place_pods();
  void place_waiting_pods();
  void count_displaced_pods(const ServerObservation& server);
  void find_shortages();
  bool has_room_for(const Kind& kind, std::int64_t pods) const;
  bool lacks_headroom(const Kind& kind) const;
  bool needed_pods_overflow() const;
  bool cpu_is_short() const;
  bool lacks_cpu_with(double cores, std::size_t servers) const;

  const Site* site_;
  Scheduler scheduler_;
  double headroom_servers_;
  std::vector<int> likely_pods_;
  bool has_rules_between_pods_ = false;
  std::vector<Kind> kinds_;

  ExpectedPods expected_;
  Layout layout_;
  Layout saved_;
  Refusals refusals_;
  bool is_as_observed_ = false;           // no server has been taken or given up since
  std::optional<Layout> before_placing_;  // if there were pods to place
  std::vector<std::size_t> used_;
  std::vector<bool> can_surge_;             // for each tenant
  std::vector<int> most_to_add_;            // pods of each tenant
  std::vector<std::optional<int>> needed_;  // pods of each tenant that has spare ones
  double needed_cores_ = 0;
  bool needs_room_to_roll_ = false;
  bool lacks_cpu_ = false;
  bool lacked_headroom_ = false;  // when a server's pods were last found not to fit
  std::vector<std::size_t> short_tenants_;
};

}  // namespace edgewise
