#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/local_clock.h"
#include "world/kubernetes/deployments.h"
#include "world/kubernetes/hpa_proposal.h"
#include "world/kubernetes/rate_window.h"

namespace edgewise {

// Scrapes the meters every `metrics.interval`, and shows each scrape `metrics.lag` later. The
// requests are a mean over `metrics.window`, and the pods' CPU use is of the last interval.
class MetricsPipeline {
 public:
  // Those that were ready all through the visible sample.
  struct SettledPods {
    int count = 0;
    Millicores cpu = 0;
  };

  MetricsPipeline(const Site& site, const History& history, Seconds start);

  Seconds next_scrape() const { return time_of(scraped_ + 1); }
  void scrape(const Deployments& deployments, Meters& meters);
  void publish(Seconds now);  // makes visible what is old enough by now

  const TenantSample* sample_of(std::size_t tenant) const;  // null at first, and in a gap
  std::optional<HpaPod::Sample> sample_of(PodSlot slot, const PodLife& pod) const;
  // Nothing unless all of the tenant's pods are settled.
  std::optional<SettledPods> all_settled(std::size_t tenant, const Deployments& deployments) const;

 private:
  struct PodSample {
    std::int64_t number = 0;  // of the pod that had the slot
    Millicores cpu = 0;
    Seconds window_s = 0;
  };
  struct PodSum {
    SettledPods settled;
    std::int64_t revision = 0;  // of their Deployment
  };
  struct Scrape {
    Seconds whole_second = 0;
    std::vector<TenantSample> tenants;
    std::vector<bool> is_known;
    std::vector<PodSum> sums;
    std::vector<PodSample> pods;  // by slot
  };

  Seconds time_of(std::int64_t scrape) const {
    return start_ + timing_.interval_s * static_cast<double>(scrape);
  }
  void scrape_pods(std::size_t tenant, const Deployments& deployments, Meters& meters,
                   Scrape& into) const;

  const Site* site_;
  const History* history_;
  LocalClock clock_;
  MetricsTiming timing_;
  Seconds start_;
  std::int64_t scraped_ = 0;
  std::int64_t published_ = 0;
  std::vector<RateWindow> windows_;  // for each tenant
  std::vector<Scrape> ring_;         // the visible scrape and those on their way
  const Scrape* visible_ = nullptr;
};

}  // namespace edgewise
