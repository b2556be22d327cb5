#pragma once

#include <memory>
#include <vector>

#include "world/traffic/arrivals.h"
#include "world/traffic/connections.h"
#include "world/traffic/shared_cpu.h"
#include "world/traffic/traffic.h"
#include "world/traffic/virtual_time_cpu.h"

namespace edgewise {

// Simulates every request. A step first routes its arrivals and then serves them server by server,
// which is exact because only the least-requests balancer looks at the pods.
class ExactTraffic : public Traffic {
 public:
  ExactTraffic(const Site& site, const History& history, const Window& window, std::uint64_t seed,
               Meters& meters);
  ExactTraffic(const ExactTraffic& other);
  ExactTraffic& operator=(const ExactTraffic&) = delete;

  std::unique_ptr<Traffic> clone() const override { return std::make_unique<ExactTraffic>(*this); }
  void advance(Seconds until) override;
  void open(PodSlot slot, std::size_t tenant, std::size_t server, Seconds now) override;
  void close(PodSlot slot, Seconds now) override;
  void set_cpu(std::size_t server, Millicores cpu) override;
  void lose_requests_on(std::size_t server) override;
  void finish() override;

 private:
  struct Host;
  struct Pod {
    PodQueue queue;
    std::vector<Request> inbox;
    PodSlot slot;
    std::size_t tenant;
    Host* host;
    std::uint32_t pod_index;
    Seconds closed = never;

    void deliver(const Request& request);
  };
  struct Host {
    Millicores cpu;
    double slowness;           // CPU time here for one second at speed 1
    Millicores committed = 0;  // the most that its pods can want
    Millicores burstable_requests = 0;
    std::vector<Pod*> pods;  // in the order of their indices
    std::vector<PodQueue*> queues;
    Inbox inbox;
    SharedCpu shared;
    bool uses_virtual_time = false;  // in this step

    bool can_run_short() const { return committed > cpu; }
    Request at_its_speed(const Request& request) const {
      return {request.arrival, request.cpu_s * slowness, request.account};
    }
  };
  struct Source {
    Arrivals arrivals;
    Balancer balancer;
    std::vector<Pod*> ready;
    std::size_t turn = 0;
    std::optional<Connections> connections;  // if it is those that are balanced

    Pod& choose_by_turn_or_connection(const Arrival& arrival);
  };

  void catch_up(std::size_t tenant, Seconds now);
  void step(Seconds until);
  void begin_step(Host& host, Seconds until);
  void route_blindly(std::size_t tenant, Seconds until);
  void route_to_least_loaded(Seconds until);
  static Pod& least_loaded(const Source& source, const Arrival& arrival);
  void serve(std::size_t server, Seconds until);
  void release_emptied();

  const Site* site_;
  const History* history_;
  Meters* meters_;
  Seconds now_;
  Seconds routed_until_;  // some tenants' requests are routed ahead of `now_`
  std::vector<Source> sources_;
  std::vector<std::size_t> watching_;  // the tenants whose balancer is least-requests
  std::vector<Host> hosts_;
  std::vector<std::unique_ptr<Pod>> pods_;  // by slot
  std::vector<Pod*> closing_;
  VirtualTimeCpu virtual_time_;
};

}  // namespace edgewise
