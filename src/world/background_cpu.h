#pragma once

#include <vector>

#include "world/kubernetes/deployments.h"
#include "world/traffic/cpu_division.h"

namespace edgewise {

// The CPU that is not spent on requests: that of unscaled workloads, other pods, start-ups and the
// pods' idle burn. It changes slowly, so it is set against the requests' expected work, and not
// against each request. Where a server is short, each pod gets its cgroup's share.
class BackgroundCpu {
 public:
  // `site` has a tenant for each other workload, after its own.
  BackgroundCpu(const Site& site, const History& history);

  bool varies() const { return varies_; }

  // Sets the pace of each start-up, and gives the CPU that each server has left for requests.
  std::span<const Millicores> share_out(const ServerPool& servers, Deployments& deployments,
                                        Seconds from, Seconds to);

 private:
  struct Claimant {
    PodSlot slot;
    double background_cores;  // of those that it wants
  };
  struct Host {
    std::vector<CpuClaim> claims;
    std::vector<Claimant> claimants;  // of those
    Millicores burstable_requests = 0;
    double wanted_cores = 0;
  };

  void add_claims(std::size_t tenant, const Deployments& deployments, Seconds from, Seconds to);
  double grant(Host& host, double cores, Deployments& deployments, Seconds now);

  const Site* site_;
  const History* history_;
  bool varies_;
  std::vector<Host> hosts_;
  std::vector<Millicores> for_requests_;
  CpuDivision division_;
};

}  // namespace edgewise
