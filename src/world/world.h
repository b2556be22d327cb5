#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/plant.h"
#include "world/background_cpu.h"
#include "world/kubernetes/hpa.h"
#include "world/kubernetes/metrics_pipeline.h"
#include "world/traffic/steady_load.h"

namespace edgewise {

// A server stops answering. Kubernetes goes on sending it requests until its node is found
// unreachable, and replaces its pods when their default toleration of that runs out.
struct ServerFailure {
  static constexpr Seconds noticed_after_s = 50;
  static constexpr Seconds replaced_after_s = noticed_after_s + 300;

  std::size_t server = 0;
  Seconds time = never;
};

struct WorldOptions {
  std::uint64_t seed = 1;
  bool keeps_events = false;
  // One for each tenant makes this the fast world, whose requests are a fluid; none, the exact one.
  std::span<const SteadyLoad> fluid;
  std::vector<ExactSpan> exact;  // in which the fast world turns exact; in order, and apart
  ServerFailure failure;
};

// The simulated site over one window. It starts with every server on, and the pods of a decision
// that is applied at that first instant are ready at once.
class World : public Plant, private PodSource {
 public:
  // A moment to which the world that made it can go back, any number of times.
  class Checkpoint {
    friend World;
    explicit Checkpoint(std::shared_ptr<const World> world) : world_(std::move(world)) {}
    std::shared_ptr<const World> world_;
  };

  World(const Site& site, const History& history, const Window& window,
        const WorldOptions& options);

  Observation observe_at(Seconds time) override;
  void apply(const Decision& decision) override;

  // So far. Its pods are booked only once they are gone.
  const Recording& recording() const { return *recording_; }
  // Runs to the end of the window, and lets the requests that are under way finish.
  Recording finish() &&;
  // The same at the end of any minute. Afterwards the world can only go back.
  Recording finish_at(Seconds end);

  Checkpoint checkpoint() const;
  // The recording then has only what is booked from that moment on.
  void go_back_to(const Checkpoint& checkpoint);
  void schedule(const ServerFailure& failure) { options_.failure = failure; }

 private:
  // A copy of the world gets a copy of the traffic.
  struct OwnTraffic : std::unique_ptr<Traffic> {
    explicit OwnTraffic(std::unique_ptr<Traffic> traffic) : unique_ptr(std::move(traffic)) {}
    OwnTraffic(const OwnTraffic& other) : unique_ptr(other->clone()) {}
    OwnTraffic& operator=(const OwnTraffic& other) {
      reset(other->clone().release());
      return *this;
    }
  };

  // How one tenant is scaled.
  struct Scaling {
    std::string deployment;
    std::optional<Hpa> hpa;
    HpaSpec spec;
    int least = 0;  // its count, if it has no HPA
    int most = 0;
    int held = 0;                // by a drain
    bool is_left_alone = false;  // to what scales it today
  };

  // A copy cannot run, as its parts still point to the original's. It is only for a checkpoint.
  World(const World&) = default;
  World& operator=(const World&) = default;

  std::span<const ServerObservation> observe_servers();
  const PodLayout& pod_layout() override;
  void follow_order(std::size_t tenant, const ScaleOrder& order);
  void carry_out(const MoveOrder& move);
  void take_bounds_in(std::size_t tenant);
  void leave_alone(std::size_t tenant);
  void follow_recorded_counts();
  void follow_other_pods();
  void settle_pods(bool warm = false);
  void run_until(Seconds time);
  void handle_events();
  void end_minute();
  void switch_traffic(std::unique_ptr<Traffic> traffic);
  void share_out_cpu();
  bool is_hanging(std::size_t server) const;  // it has failed, and that is not noticed yet
  Seconds next_failure_stage() const;
  void handle_failure();
  Seconds next_hpa_sync() const;
  MetricsPipeline::SettledPods list_unsettled_pods(std::size_t tenant);
  void sync_hpa(std::size_t tenant);
  void wind_up_at(Seconds end);
  Recording with_other_pods_apart(Recording recording) const;

  const Site* site_;
  Site with_other_pods_;  // which are placed as if they were further tenants
  const History* history_;
  WorldOptions options_;
  std::shared_ptr<Recording> recording_;  // too large for each checkpoint to have its own
  Meters meters_;
  OwnTraffic traffic_;
  ServerPool servers_;
  Deployments deployments_;
  BackgroundCpu background_;
  MetricsPipeline metrics_;
  std::vector<Scaling> scaling_;
  Seconds now_;
  Seconds first_hpa_sync_;
  std::int64_t hpa_syncs_ = 0;
  std::size_t minute_ = 0;
  std::size_t failure_stage_ = 0;
  std::size_t exact_span_ = 0;  // the one that is under way, or comes next
  std::vector<HpaPod> hpa_pods_;
  std::vector<TenantObservation> observed_;
  std::vector<ServerObservation> observed_servers_;
  PodLayout layout_;
  std::vector<PodSlot> layout_slots_;
};

}  // namespace edgewise
