// `preemptive`: whoever asks first gets the room, and keeps it. Nobody is evicted.
#include "policy/method.h"

namespace edgewise {
namespace {

class FirstCome : public Sharer {
 public:
  void step(const Observation& /*observation*/, std::span<Advice> /*advice*/,
            Seconds /*now*/) override {}
};

}  // namespace

SharingMethod preemptive_sharing() {
  return {.name = first_come,
          .meaning = "first come, first served",
          .fit = [](const SitePast& /*past*/) { return Json::object(); },
          .start = [](const Site& /*site*/, const Json& /*settings*/, const Json& /*state*/)
              -> std::unique_ptr<Sharer> { return std::make_unique<FirstCome>(); }};
}

}  // namespace edgewise
