#include "planner/bound/server_counts.h"

#include <algorithm>
#include <functional>
#include <map>

#include "model/power.h"

namespace edgewise {

ServerCounts::ServerCounts(const Site& site, const std::vector<std::span<const double>>& traits) {
  constexpr double most_states = 256;
  std::map<std::vector<double>, Kind> alike;  // by rising idle power
  for (std::size_t server = 0; server < site.servers.size(); ++server) {
    if (!site.servers[server].may_go_off()) {
      always_on_.push_back(server);
      continue;
    }
    std::vector<double> key{watts_saved_when_off(site.servers[server])};
    for (const std::span<const double> trait : traits) {
      key.push_back(trait[server]);
    }
    alike[std::move(key)].servers.push_back(server);
  }
  for (auto& [key, kind] : alike) {
    kinds_.push_back(std::move(kind));
  }
  while (kinds_.size() > 1 && states() > most_states) {
    merge_closest_kinds(site);
  }
  for (std::size_t at = 1; at < kinds_.size(); ++at) {
    kinds_[at].stride = kinds_[at - 1].stride * (kinds_[at - 1].servers.size() + 1);
  }
}

double ServerCounts::states() const {
  double states = 1;
  for (const Kind& kind : kinds_) {
    states *= static_cast<double>(kind.servers.size() + 1);
  }
  return states;
}

void ServerCounts::merge_closest_kinds(const Site& site) {
  const auto spread_with_next = [&](std::size_t at) {
    return watts_saved_when_off(site.servers[kinds_[at + 1].servers.back()]) -
           watts_saved_when_off(site.servers[kinds_[at].servers.front()]);
  };
  std::size_t closest = 0;
  for (std::size_t at = 1; at + 1 < kinds_.size(); ++at) {
    closest = spread_with_next(at) < spread_with_next(closest) ? at : closest;
  }
  std::ranges::copy(kinds_[closest + 1].servers, std::back_inserter(kinds_[closest].servers));
  kinds_.erase(kinds_.begin() + static_cast<std::ptrdiff_t>(closest) + 1);
}

template <typename Order>
std::vector<double> ServerCounts::sums(std::span<const double> by_server, Order order) const {
  std::vector<double> by_state{0};
  for (const std::size_t server : always_on_) {
    by_state.front() += by_server[server];
  }
  for (const Kind& kind : kinds_) {
    std::vector<double> values(kind.servers.size());
    std::ranges::transform(kind.servers, values.begin(),
                           [&](std::size_t server) { return by_server[server]; });
    std::ranges::sort(values, order);
    for (const double value : values) {
      for (std::size_t others = 0; others < kind.stride; ++others) {
        by_state.push_back(by_state[by_state.size() - kind.stride] + value);
      }
    }
  }
  return by_state;
}

std::vector<double> ServerCounts::most(std::span<const double> by_server) const {
  return sums(by_server, std::greater{});
}

std::vector<double> ServerCounts::least(std::span<const double> by_server) const {
  return sums(by_server, std::less{});
}

}  // namespace edgewise
