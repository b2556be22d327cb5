#pragma once

#include <span>
#include <vector>

#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

// The servers: what is reserved on each, whether it is powered, and the energy that it draws.
class ServerPool {
 public:
  ServerPool(const Site& site, const History& history, Recording& recording);

  std::span<const ServerObservation> states() const { return states_; }

  void place(std::size_t server, std::size_t tenant);
  void release(std::size_t server, std::size_t tenant);  // when the pod stops
  void vacate(std::size_t server, Seconds time);         // when it is gone
  void set_kept_on(std::size_t server, bool is_kept) { states_[server].kept_on = is_kept; }

  // An order that the site forbids does nothing: a drain of a server that must stay on, or one
  // that would leave fewer than `min_servers` powered.
  void carry_out(const ServerOrder& order, Seconds now);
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
  void power_off_if_drained(std::size_t server, Seconds time);

  const Site* site_;
  const History* history_;
  Recording* recording_;
  std::vector<ServerObservation> states_;
  std::vector<Machine> machines_;
  Seconds next_boot_end_ = never;
};

}  // namespace edgewise
