#pragma once

#include <span>
#include <vector>

#include "model/plant.h"
#include "model/site.h"

namespace edgewise {

// More efficient servers that could take over from one that is on, and so leave it spare.
struct Exchange {
  std::size_t leaving = 0;
  std::vector<std::size_t> coming;

  // How long it takes to save the energy of their boots, and of the leaving server's next, while
  // the site does `cores` of work. `never` if it saves nothing.
  Seconds payback_s(const Site& site, std::span<const ServerObservation> servers,
                    double cores) const;
};

}  // namespace edgewise
