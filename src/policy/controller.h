#pragma once

#include <memory>
#include <vector>

#include "policy/method.h"

namespace edgewise {

// Turns observations into decisions. It has no clock, file, socket or logger, so a replay and a
// live site get the same decisions from the same observations.
class Controller {
 public:
  // `site` has the policy's CPU requests, and outlives the controller. Throws ValueError on a
  // method or settings that it does not know.
  Controller(const Site& site, const Policy& policy, const Json& state = {});

  const Decision& step(const Observation& observation, Seconds now);
  Json state() const;  // all that a restart needs
  Seconds window_s(std::size_t tenant) const { return scalers_[tenant]->window_s(); }

 private:
  void count_open_cpu(std::span<const ServerObservation> servers);

  const Site* site_;
  std::vector<std::unique_ptr<Scaler>> scalers_;
  std::unique_ptr<Sharer> sharer_;
  std::unique_ptr<NodeScaler> node_scaler_;
  Decision decision_;
  std::vector<bool> is_open_;
  std::vector<Millicores> open_cpu_;  // for each tenant
};

}  // namespace edgewise
