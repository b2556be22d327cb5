#pragma once

#include "model/json.h"
#include "model/power_mark.h"
#include "model/site.h"

namespace edgewise {

// Each server's boots in the last day.
class PowerCycles {
 public:
  PowerCycles(const Site& site, const Json& state);

  // A boot counts once for each stop, however often the start is sent.
  void observe(std::size_t server, const PowerMark& mark, Seconds now);
  int count(std::size_t server) const { return static_cast<int>(boots_[server].size()); }

  Json state() const;

 private:
  const Site* site_;
  std::vector<std::vector<Seconds>> boots_;  // oldest first
};

}  // namespace edgewise
