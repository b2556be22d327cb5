#pragma once

#include <span>
#include <vector>

#include "world/steady_load.h"
#include "world/traffic.h"

namespace edgewise {

// Treats requests as a fluid, at a cost that does not depend on their number. Each pod has a
// backlog that grows under overload; otherwise lateness is that of a steady load. It is rough, so
// it only shortlists.
class FluidTraffic : public Traffic {
 public:
  FluidTraffic(const Site& site, const History& history, const Window& window, std::uint64_t seed,
               std::span<const SteadyLoad> steady, Meters& meters);

  void advance(Seconds until) override;
  void open(PodSlot slot, std::size_t tenant, std::size_t server) override;
  void close(PodSlot slot) override;
  void finish() override {}

 private:
  struct Pod {
    PodSlot slot;
    std::size_t server;
    double backlog = 0;  // requests
  };
  struct Flow {
    const Tenant* tenant;
    const SteadyLoad* steady;
    std::uint64_t key;
    double pod_rate;  // requests a second that a pod can answer
    std::vector<Pod> pods;
    double arrivals = 0;  // in this step
  };

  void find_contention(Seconds length_s);
  double cpu_noise(const Flow& flow, Seconds length_s) const;
  RequestCounts serve(Flow& flow, Seconds length_s);

  const Site* site_;
  const History* history_;
  Meters* meters_;
  Seconds now_;
  std::vector<Flow> flows_;
  std::vector<std::size_t> tenant_of_;  // by slot
  std::vector<double> server_speed_;    // the share of the wanted CPU that each server can give
  bool pods_can_exceed_requests_ = false;
};

}  // namespace edgewise
