#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "world/hpa.h"
#include "world/metrics_pipeline.h"
#include "world/steady_load.h"

namespace edgewise {

struct WorldOptions {
  std::uint64_t seed = 1;
  bool keeps_events = false;
  // One for each tenant makes this the fast world, whose requests are a fluid; none, the exact one.
  std::span<const SteadyLoad> fluid;
};

// The simulated site over one window. It starts with every server on, and the pods of a decision
// that is applied at that first instant are ready at once.
class World : public Plant {
 public:
  World(const Site& site, const History& history, const Window& window,
        const WorldOptions& options);
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  Observation observe_at(Seconds time) override;
  void apply(const Decision& decision) override;

  // Runs to the end of the window, and lets the requests that are under way finish.
  Recording finish() &&;

 private:
  struct Autoscaler {
    HpaSpec spec;
    Hpa hpa;
  };

  void run_until(Seconds time);
  void handle_events();
  Seconds next_hpa_sync() const;
  void sync_hpa(std::size_t tenant);
  int settled_replicas(std::size_t tenant, const HpaSpec& spec) const;

  const Site* site_;
  const History* history_;
  Recording recording_;
  Meters meters_;
  std::unique_ptr<Traffic> traffic_;
  ServerPool servers_;
  Deployments deployments_;
  MetricsPipeline metrics_;
  std::vector<std::optional<Autoscaler>> autoscalers_;

  Seconds now_;
  Seconds first_hpa_sync_;
  std::int64_t hpa_syncs_ = 0;
  std::size_t minute_ = 0;
  std::vector<HpaPod> hpa_pods_;
  std::vector<TenantObservation> observed_;
};

}  // namespace edgewise
