// `preemptive`: whoever asks first gets the room, and keeps it. Nobody is evicted.
#include "policy/method.h"

namespace edgewise {
namespace {

class FirstCome : public Sharer {
 public:
  explicit FirstCome(const Site& site) : site_(&site) {}

  void step(const Observation& /*observation*/, std::span<Advice> /*advice*/,
            Seconds /*now*/) override {}
  Json state() const override { return Json::object(); }
  Share share_of(std::size_t tenant) const override {
    return {0, site_->tenants[tenant].max_replicas};
  }

 private:
  const Site* site_;
};

}  // namespace

SharingMethod preemptive_sharing() {
  return {.name = first_come,
          .fit = [](const SitePast& /*past*/) { return Json::object(); },
          .start = [](const Site& site, const Json& /*settings*/, const Json& /*state*/)
              -> std::unique_ptr<Sharer> { return std::make_unique<FirstCome>(site); }};
}

}  // namespace edgewise
