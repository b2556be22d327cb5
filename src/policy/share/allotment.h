#pragma once

#include <span>
#include <vector>

#include "policy/method.h"

namespace edgewise {

// What the sharing methods have in common. The site is one pool of CPU, of which each tenant owns a
// share. A pod counts at the site file's CPU request, so that overcommit does not change who is
// entitled to what, or at more if memory or the pod limit would run out first.
//
// A method gives each tenant a limit: the most that it could have now, if it asked. An HPA's wish
// is known only once it acts, so a tenant's pods may be Pending until the limits of others have
// fallen. A limit always caps a count, but an HPA's maximum only while the site is short.
class Allotment : public Sharer {
 public:
  Allotment(const Site& site, const Json& settings, const Json& state);

  void step(const Observation& observation, std::span<Advice> advice, Seconds now) final;
  Json state() const final;

 protected:
  virtual Json own_state() const { return Json::object(); }

  // All in cores. `limits` starts at the tenants' own shares, and by default stays there.
  virtual void divide(const Observation& /*observation*/, std::span<const double> /*wishes*/,
                      std::span<double> /*limits*/) {}

  double pool() const { return pool_; }
  double own_share(std::size_t tenant) const { return shares_[tenant] * pool_; }
  double pod_cores(std::size_t tenant) const { return pod_cores_[tenant]; }

 private:
  int pods_in(double cores, std::size_t tenant) const;
  bool is_short(const Observation& observation, Seconds now);

  const Site* site_;
  std::vector<double> pod_cores_;
  std::vector<double> shares_;
  std::vector<double> server_cores_;
  double pool_ = 0;
  Seconds short_until_ = -never;
  std::vector<double> wishes_;
  std::vector<double> limits_;
};

// The tenants, the first priority first.
std::vector<std::size_t> by_priority(const Site& site);

// The cores at which a pod of each tenant counts, and the pool, for the site file's requests.
std::vector<double> counted_pod_cores(const Site& site);
double pool_cores(const Site& site);

// `shares` are in cores.
Json allotment_settings(const Site& site, const std::vector<double>& shares);

// ConservativeMDP's rule: in priority order, each tenant reserves the most that its own policy
// uses.
Json fit_conservative_shares(const SitePast& past);

}  // namespace edgewise
