// `always-on`: no server is switched off.
#include "policy/method.h"

namespace edgewise {
namespace {

class AlwaysOn : public NodeScaler {
 public:
  PowerAdvice step(const Observation& /*observation*/, Seconds /*now*/) override {
    return {.reason = "every server stays on"};
  }
};

}  // namespace

PowerMethod always_on_power() {
  return {
      .name = all_on,
      .meaning = "every server stays on",
      .fit = [](const SitePast& /*past*/, Effort /*effort*/) { return Json::object(); },
      .describe = [](const Json& /*settings*/) { return std::string("Every server stays on."); },
      .start = [](const Site& /*site*/, const Json& /*settings*/, const Json& /*state*/)
          -> std::unique_ptr<NodeScaler> { return std::make_unique<AlwaysOn>(); }};
}

}  // namespace edgewise
