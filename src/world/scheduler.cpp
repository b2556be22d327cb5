#include "world/scheduler.h"

namespace edgewise {

std::optional<std::size_t> choose_server(std::span<const Server> servers,
                                         std::span<const ServerObservation> states,
                                         const Resources& pod) {
  std::optional<std::size_t> best;
  double least = 0;
  for (std::size_t index = 0; index < servers.size(); ++index) {
    const Resources& capacity = servers[index].capacity;
    const Resources& reserved = states[index].reserved;
    if (!states[index].takes_pods() || !(capacity - reserved).holds(pod)) {
      continue;
    }
    const double allocated =
        static_cast<double>(reserved.cpu) / static_cast<double>(capacity.cpu) +
        static_cast<double>(reserved.memory) / static_cast<double>(capacity.memory);
    if (!best || allocated < least ||
        (allocated == least && servers[index].name < servers[*best].name)) {
      best = index;
      least = allocated;
    }
  }
  return best;
}

}  // namespace edgewise
