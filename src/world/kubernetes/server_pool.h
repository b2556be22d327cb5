#pragma once

#include <span>
#include <vector>

#include "model/decision.h"
#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

// The servers: what is reserved on each, whether it is powered, and the energy that it draws.
class ServerPool {
 public:
  ServerPool(const Site& site, const History& history, Recording& recording);

  std::span<const ServerObservation> states() const { return states_; }
  std::span<const NodeObservation> nodes() const { return nodes_; }

  void place(std::size_t server, std::size_t tenant);
  void release(std::size_t server, std::size_t tenant);  // when the pod stops
  void vacate(std::size_t server, Seconds time);         // when it is gone
  // Writes the mark and calls the hook, which takes effect at once and tells the power state. A
  // server is not stopped with a pod on it, or if it could not boot again.
  void carry_out(const NodeOrder& order, Seconds now);
  void fail(std::size_t server, Seconds now);  // it goes off with its last pod, and stays off
  Seconds next_boot_end() const { return next_boot_end_; }
  void end_boots(Seconds now);

  // What its unscaled workloads use.
  double hosted_cores(std::size_t server, Seconds from, Seconds to) const;
  // Books, and resets, the CPU time that each server has given in this minute.
  void charge_cpu(std::size_t minute, std::span<Seconds> server_cpu_s);
  void finish();

 private:
  struct Machine {
    Seconds since = 0;  // in its state
    int residents = 0;  // pods from placed to gone
    Seconds last_needed = 0;
  };

  void book_state(std::size_t server, Seconds until);
  void enter_state(std::size_t server, ServerState state, Seconds time);
  void power_off_if_failed(std::size_t server, Seconds time);

  const Site* site_;
  const History* history_;
  Recording* recording_;
  std::vector<ServerObservation> states_;
  std::vector<NodeObservation> nodes_;
  std::vector<Machine> machines_;
  Seconds next_boot_end_ = never;
};

}  // namespace edgewise
