#pragma once

#include <span>
#include <vector>

#include "world/traffic/fluid.h"
#include "world/traffic/traffic.h"

namespace edgewise {

// A site's requests as a fluid. A tenant's pods on one server are alike, and are served as one.
class FluidTraffic : public Traffic {
 public:
  FluidTraffic(const Site& site, const History& history, const Window& window, std::uint64_t seed,
               std::span<const SteadyLoad> steady, Meters& meters);

  void advance(Seconds until) override;
  void open(PodSlot slot, std::size_t tenant, std::size_t server, Seconds now) override;
  void close(PodSlot slot, Seconds now) override;
  void set_cpu(std::size_t server, Millicores cpu) override {
    hosts_[server].cores = to_cores(cpu);
  }
  void finish() override {}

 private:
  struct Flow {
    Fluid fluid;
    double most_cores;  // of a pod
    double weight;
    std::size_t pods = 0;
    // In this step.
    double offered = 0;  // to each pod
    double noise = 1;
    RequestCounts counts;
  };
  struct Group {
    std::size_t tenant;
    std::vector<PodSlot> pods;
    double backlog = 0;  // requests in each
    double wanted_cores = 0;

    double size() const { return static_cast<double>(pods.size()); }
  };
  struct Host {
    double cores;
    double speed;
    std::vector<Group> groups;
  };
  // A busy pod gets `speed` of its CPU, but at least `level` cores for each that it requests.
  struct Contention {
    double speed = 1;
    double level = 0;
  };

  void catch_up(Seconds now);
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
