// `lending`: the conservative shares, with what an owner does not use lent out in priority order.
// A loan ends as soon as its owner asks; the owner's pods are Pending until the borrower's stop.
#include <algorithm>

#include "policy/share/allotment.h"

namespace edgewise {
namespace {

class Lending : public Allotment {
 public:
  Lending(const Site& site, const Json& settings, const Json& state)
      : Allotment(site, settings, state), order_(by_priority(site)) {}

 private:
  void divide(const Observation& /*observation*/, std::span<const double> wishes,
              std::span<double> limits) override {
    double unused = pool();
    for (const std::size_t tenant : order_) {
      unused -= std::min(wishes[tenant], own_share(tenant));
    }
    for (const std::size_t tenant : order_) {
      const double own_use = std::min(wishes[tenant], own_share(tenant));
      limits[tenant] = std::max(own_share(tenant), own_use + unused);
      unused -= std::min(wishes[tenant], limits[tenant]) - own_use;
    }
  }

  std::vector<std::size_t> order_;
};

}  // namespace

SharingMethod lending_sharing() {
  return {.name = "lending",
          .meaning = "reserved shares, lent out while unused",
          .fit = fit_conservative_shares,
          .start = start_new<Lending>};
}

}  // namespace edgewise
