// `quota`: TDACP's first stage. Each tenant has a private share that nobody else may use. The rest
// is a common pool, in which requests past a threshold are discounted, up to a cap.
#include "packing/quota/quota.h"

#include <algorithm>
#include <numeric>

#include "policy/share/allotment.h"

namespace edgewise {
namespace {

class Quota : public Allotment {
 public:
  Quota(const Site& site, const Json& settings, const Json& state)
      : Allotment(site, settings, state),
        threshold_(number_at(settings, "threshold", 0, 1)),
        cap_(number_at(settings, "cap", 0, 1)) {}

 private:
  double most_for(std::size_t tenant) const { return std::max(own_share(tenant), cap_ * pool()); }

  void divide(const Observation& /*observation*/, std::span<const double> wishes,
              std::span<double> limits) override {
    constexpr int ticks = 16;
    if (pool() != rules_.total || !std::ranges::equal(wishes, last_wishes_)) {
      rules_ = {.total = pool(),
                .private_shares = {limits.begin(), limits.end()},
                .threshold = threshold_ * pool(),
                .cap = cap_ * pool()};
      last_wishes_.assign(wishes.begin(), wishes.end());
      holdings_ = packing::holdings_for(rules_, wishes, ticks);
    }
    double free = pool();
    for (std::size_t tenant = 0; tenant < limits.size(); ++tenant) {
      limits[tenant] = std::max(own_share(tenant), holdings_[tenant]);
      free -= limits[tenant];
    }
    for (std::size_t tenant = 0; tenant < limits.size(); ++tenant) {
      limits[tenant] = std::min(limits[tenant] + std::max(0.0, free), most_for(tenant));
    }
  }

  double threshold_;
  double cap_;
  packing::QuotaRules rules_;
  std::vector<double> last_wishes_;
  std::vector<double> holdings_;
};

// The proportions of the paper's rule as we rebuilt it: 40% of the site private, here by mean use;
// a threshold of half a mean private share; and a cap of 25%, or of twice an equal share if that is
// more.
Json fit_quota(const SitePast& past) {
  constexpr double private_part = 0.4;
  const Site& site = past.site();
  const auto tenants = static_cast<double>(std::max<std::size_t>(1, site.tenants.size()));
  std::vector<double> shares = counted_pod_cores(site);
  for (std::size_t tenant = 0; tenant < shares.size(); ++tenant) {
    shares[tenant] *=
        std::accumulate(past.replicas(tenant).begin(), past.replicas(tenant).end(), 0.0);
  }
  const double factor =
      private_part * pool_cores(site) / std::accumulate(shares.begin(), shares.end(), 0.0);
  std::ranges::transform(shares, shares.begin(), [&](double share) { return share * factor; });
  Json settings = allotment_settings(site, shares);
  settings["threshold"] = private_part / tenants / 2;
  settings["cap"] = std::clamp(2 / tenants, 0.25, 1.0);
  return settings;
}

}  // namespace

SharingMethod quota_sharing() {
  return {.name = "quota",
          .meaning = "private shares and a common pool",
          .fit = fit_quota,
          .start = start_new<Quota>};
}

}  // namespace edgewise
