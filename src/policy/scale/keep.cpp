// `keep`: another tool scales the tenant, and is left to it.
#include "policy/method.h"

namespace edgewise {
namespace {

class KeepScaler : public Scaler {
 public:
  Advice step(const TenantObservation& /*observation*/, Seconds /*now*/) override {
    return {LeaveAlone{}, "another tool scales it"};
  }
};

}  // namespace

ScalingMethod kept_scaling() {
  return {.name = keep_scaling,
          .meaning = "left to the tool that scales it today",
          .start = [](const Tenant& /*tenant*/, const Json& /*settings*/, const Json& /*state*/)
              -> std::unique_ptr<Scaler> { return std::make_unique<KeepScaler>(); },
          .with_request = same_with_any_request,
          .needs_controller = false};
}

}  // namespace edgewise
