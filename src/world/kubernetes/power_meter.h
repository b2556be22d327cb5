#pragma once

#include <span>
#include <vector>

#include "model/site.h"
#include "world/recording.h"

namespace edgewise {

// Books the servers' energy, minute by minute. A server that is on draws what its curve gives for
// the mean of all its load in that minute.
class PowerMeter {
 public:
  PowerMeter(const Site& site, Recording& recording);  // every server is on

  // A change may be told a little after its time.
  void enter_state(std::size_t server, ServerState state, Seconds time);
  void add_steady_load(std::size_t server, Millicores cpu, Seconds time);  // negative when it ends

  // Books the present minute, and resets the CPU time that each server has given beyond its steady
  // load.
  void end_minute(std::span<Seconds> server_cpu_s);

 private:
  // The sums are what the minute will have come to if nothing changes any more.
  struct Gauge {
    ServerState state = ServerState::on;
    Millicores steady_cpu = 0;
    Seconds on_s = 0;
    Seconds booting_s = 0;
    Seconds cpu_s = 0;
  };

  void begin_minute();
  Seconds left_of_minute(Seconds time) const;
  double joules_of(const Server& server, const Gauge& gauge) const;

  const Site* site_;
  Recording* recording_;
  std::vector<Server> with_typical_curves_;
  std::vector<Gauge> gauges_;
  std::size_t minute_ = 0;
};

}  // namespace edgewise
