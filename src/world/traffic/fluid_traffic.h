#pragma once

#include <span>
#include <vector>

#include "world/traffic/connections.h"
#include "world/traffic/fluid.h"
#include "world/traffic/traffic.h"

namespace edgewise {

// A site's requests as a fluid. A tenant's pods on one server are alike, and are served as one,
// unless connections give each its own share.
class FluidTraffic : public Traffic {
 public:
  FluidTraffic(const Site& site, const History& history, const Window& window, std::uint64_t seed,
               std::span<const SteadyLoad> steady, Meters& meters);

  std::unique_ptr<Traffic> clone() const override { return std::make_unique<FluidTraffic>(*this); }
  void advance(Seconds until) override;
  void open(PodSlot slot, std::size_t tenant, std::size_t server, Seconds now) override;
  void close(PodSlot slot, Seconds now) override;
  void set_cpu(std::size_t server, Millicores cpu) override {
    hosts_[server].cores = to_cores(cpu);
  }
  void lose_requests_on(std::size_t /*server*/) override {}
  void finish() override {}

 private:
  struct Flow {
    Fluid fluid;
    double most_cores;   // of a pod
    double burst_cores;  // the same, for a moment
    double weight;
    std::vector<PodSlot> pods;
    std::optional<Connections> connections;
    // In this step.
    double arrivals = 0;
    double noise = 1;
    RequestCounts counts;
  };
  struct Group {
    std::size_t tenant;
    std::vector<PodSlot> pods;
    double backlog = 0;  // requests in each
    double offered = 0;  // to each, in this step
    double wanted_cores = 0;

    double size() const { return static_cast<double>(pods.size()); }
  };
  struct Host {
    double cores;
    double speed;
    std::vector<Group> groups;
  };
  // A request gets `speed` of a core, but a busy pod at least `level` cores for each of its weight.
  struct Contention {
    double speed = 1;
    double level = 0;
  };

  void catch_up(Seconds now);
  double offered_to_each(const Group& group) const;
  Contention contention_on(Host& host, Seconds length_s) const;
  void serve(std::size_t server, Seconds length_s);

  const Site* site_;
  const History* history_;
  Meters* meters_;
  Seconds now_;
  std::vector<Flow> flows_;
  std::vector<Host> hosts_;
  std::vector<std::pair<std::size_t, std::size_t>> homes_;  // by slot: the tenant and the server
};

}  // namespace edgewise
