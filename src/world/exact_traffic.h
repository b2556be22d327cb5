#pragma once

#include <memory>
#include <vector>

#include "world/arrivals.h"
#include "world/shared_cpu.h"
#include "world/traffic.h"

namespace edgewise {

// Simulates every request. A step first routes its arrivals and then serves them server by server,
// which is exact because only the least-requests balancer looks at the pods.
class ExactTraffic : public Traffic {
 public:
  ExactTraffic(const Site& site, const History& history, const Window& window, std::uint64_t seed,
               Meters& meters);

  void advance(Seconds until) override;
  void open(PodSlot slot, std::size_t tenant, std::size_t server) override;
  void close(PodSlot slot) override;
  void finish() override;

 private:
  struct Host;
  struct Pod {
    PodQueue queue;
    std::vector<Request> inbox;
    PodSlot slot;
    std::size_t tenant;
    Host* host;
    Seconds closed = never;
  };
  struct Host {
    SharedCpu cpu;
    Millicores uncommitted;  // its CPU less the most that its pods can want
    std::vector<Pod*> pods;

    bool can_run_short() const { return uncommitted < 0; }
  };
  struct Source {
    Arrivals arrivals;
    Balancer balancer;
    std::vector<Pod*> ready;
    std::size_t turn = 0;
  };

  void step(Seconds until);
  void route_blindly(std::size_t tenant, Seconds until);
  void route_to_least_loaded(Seconds until);
  static Pod& least_loaded(const Source& source, const Arrival& arrival);
  void serve(std::size_t server, Seconds until);
  void release_emptied();

  const Site* site_;
  const History* history_;
  Meters* meters_;
  Seconds now_;
  std::vector<Source> sources_;
  std::vector<std::size_t> watching_;  // the tenants whose balancer is least-requests
  std::vector<Host> hosts_;
  std::vector<std::unique_ptr<Pod>> pods_;  // by slot
  std::vector<Pod*> closing_;
  std::vector<PodQueue*> queues_;  // scratch space of step
};

}  // namespace edgewise
