#pragma once

#include <span>
#include <vector>

#include "model/decision.h"
#include "model/site.h"
#include "world/kubernetes/power_meter.h"

namespace edgewise {

// The servers: what is reserved on each, whether it is powered, and the energy that it draws.
class ServerPool {
 public:
  ServerPool(const Site& site, const History& history, Recording& recording);

  std::span<const ServerObservation> states() const { return states_; }
  std::span<const NodeObservation> nodes() const { return nodes_; }

  void place(std::size_t server, std::size_t tenant);
  // When the pod stops. The controller no longer counts it, but it keeps its room until it is gone.
  void release(std::size_t server, std::size_t tenant);
  void vacate(std::size_t server, std::size_t tenant, Seconds time);
  // As the scheduler sees them, in which a pod that is stopping still has its room.
  std::vector<ServerObservation> with_stopping_pods() const;
  bool has_stopping_pods() const { return stopping_pods_ > 0; }
  void add_steady_load(std::size_t server, Millicores cpu, Seconds time) {
    meter_.add_steady_load(server, cpu, time);
  }

  // Writes the mark and calls the hook, which tells the power state. A server is not stopped with a
  // pod on it, or if it could not boot again. One that is shutting down ignores a start.
  void carry_out(const NodeOrder& order, Seconds now);
  void fail(std::size_t server, Seconds now);  // it goes off with its last pod, and stays off
  Seconds next_change() const { return next_change_; }  // the end of a boot or a shutdown
  void end_changes(Seconds now);

  // What its unscaled workloads use.
  double hosted_cores(std::size_t server, Seconds from, Seconds to) const;
  // Books, and resets, the CPU time that each server has given in this minute.
  void charge_cpu(std::size_t minute, std::span<Seconds> server_cpu_s);
  void finish();

 private:
  struct Machine {
    ServerState power = ServerState::on;  // it is still on while it shuts down
    Seconds change_ends = never;
    int residents = 0;  // pods from placed to gone
    Resources stopping;
    Seconds last_needed = 0;
  };

  void enter_state(std::size_t server, ServerState state, Seconds time);
  void set_power(std::size_t server, ServerState power, Seconds time);
  void begin_change(std::size_t server, Seconds end);
  void power_off_if_failed(std::size_t server, Seconds time);

  const Site* site_;
  const History* history_;
  Recording* recording_;
  std::vector<ServerObservation> states_;
  std::vector<NodeObservation> nodes_;
  std::vector<Machine> machines_;
  PowerMeter meter_;
  Seconds next_change_ = never;
  int stopping_pods_ = 0;
};

}  // namespace edgewise
