#pragma once

#include <optional>
#include <vector>

#include "model/local_clock.h"
#include "model/plant.h"
#include "world/kubernetes/hpa.h"
#include "world/kubernetes/rate_window.h"
#include "world/traffic/fluid.h"

namespace edgewise {

// The fast world of a tenant that has the site's servers to itself. Its pods are only counted, and
// become ready evenly over the start-up range, so a step costs the same for any number of them.
// It records requests, pods and replicas, but no energy.
class SingleTenantWorld : public Plant {
 public:
  SingleTenantWorld(const Site& site, const History& history, const Window& window,
                    const SteadyLoad& steady, std::uint64_t seed);

  Observation observe_at(Seconds time) override;
  void apply(const Decision& decision) override;
  Recording finish() &&;

 private:
  // Pods that were placed together. Scaling down takes those that are not ready first.
  struct Batch {
    Seconds placed;
    int size;
    int kept;
  };
  struct Scrape {
    TenantSample sample;
    bool is_known = false;
    int settled = 0;  // pods that were ready all through it
    double cores_each = 0;
  };

  void run_until(Seconds time);
  void flow_until(Seconds time);
  double ready_at(Seconds time) const;
  double pods_in_use(double ready, Seconds length_s);
  Seconds next_scrape() const;
  void scrape();
  const Scrape* visible_scrape();
  void sync_hpa();
  void scale(int replicas);

  const Site* site_;
  const Tenant* tenant_;
  const Demand* demand_;
  Fluid fluid_;
  LocalClock clock_;
  int room_;
  Recording recording_;

  Seconds now_;
  std::size_t minute_ = 0;
  int replicas_ = 0;
  int placed_ = 0;
  std::vector<Batch> batches_;  // oldest first, until all their pods are ready
  double backlog_ = 0;          // of all pods

  double busiest_share_ = 0;  // of the connections, which the oldest pods have

  RateWindow window_;
  RequestCounts recent_;
  double recent_work_ = 0;  // requests served by a pod that was ready throughout
  int settled_ = 0;
  std::int64_t scraped_ = 0;
  std::int64_t published_ = 0;
  std::vector<Scrape> scrapes_;  // a ring

  std::optional<HpaSpec> spec_;
  Hpa hpa_;
  Seconds next_sync_;
  TenantObservation observed_;
};

}  // namespace edgewise
