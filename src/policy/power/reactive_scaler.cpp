#include "policy/power/reactive_scaler.h"

#include <algorithm>
#include <numeric>

#include "policy/power/room.h"

namespace edgewise {
namespace {

Watts cost_of_idling(const Server& server, Thrift thrift) {
  const Watts watts = server.power.idle - server.power.standby;
  return thrift == Thrift::per_core ? watts / to_cores(server.capacity.cpu) : watts;
}

class Reactive : public NodeScaler {
 public:
  Reactive(const Site& site, const Json& settings, const Json& state)
      : site_(&site),
        delay_s_(number_at(settings, "delay_s", 0, 365 * day_s)),
        thrift_(static_cast<Thrift>(choice_at(settings, "thrift", thrift_names()))),
        room_(site, number_at(settings, "headroom_servers", 0, 1e6)),
        order_(site.servers.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    if (!state.is_null()) {
      for (const Json& need : value_at(state, "needs")) {
        needs_.push_back(
            {number_at(need, "time", 0, never), integer_at(need, "servers", 0, 1'000'000)});
      }
    }
  }

  PowerAdvice step(const Observation& observation, Seconds now) override {
    const auto& servers = observation.servers;
    const auto powered =
        static_cast<int>(std::ranges::count_if(servers, &ServerObservation::stays_powered));
    room_.observe(observation);
    sort_by_worth(servers);

    PowerAdvice advice{.reason = "headroom is short"};
    for (const std::size_t server : order_) {
      if (room_.try_with(server)) {
        advice.orders.push_back({server, ServerOrder::Action::start});
      }
    }
    // Having seen nothing yet, it takes every powered server as needed.
    if (!advice.orders.empty() || needs_.empty()) {
      note_need(powered + static_cast<int>(advice.orders.size()), now);
      return advice.orders.empty() ? PowerAdvice{.reason = "just started"} : advice;
    }

    const std::vector<std::size_t> spare = spare_servers(powered);
    note_need(powered - static_cast<int>(spare.size()), now);
    if (spare.empty()) {
      return {.reason = "every powered server is needed"};
    }
    if (needs_.front().servers >= powered) {
      return {.reason = "a spare server was needed within the delay"};
    }
    if (std::ranges::any_of(servers, [](const ServerObservation& server) {
          return server.cordoned || server.state == ServerState::booting;
        })) {
      return {.reason = "another server is draining or booting"};
    }
    return {{{spare.front(), ServerOrder::Action::drain}}, "a server has been spare for the delay"};
  }

  Json state() const override {
    Json needs = Json::array();
    for (const Need& need : needs_) {
      needs.push_back({{"time", need.time}, {"servers", need.servers}});
    }
    return {{"needs", needs}};
  }

 private:
  struct Need {
    Seconds time;
    int servers;
  };

  // The first is the best to have on: one that need not boot, then the cheapest to keep idle, then
  // the fullest.
  void sort_by_worth(std::span<const ServerObservation> servers) {
    std::ranges::sort(order_, {}, [&](std::size_t server) {
      return std::tuple(servers[server].state == ServerState::off,
                        cost_of_idling(site_->servers[server], thrift_),
                        -servers[server].reserved.cpu, server);
    });
  }

  std::vector<std::size_t> spare_servers(int powered) {
    std::vector<std::size_t> spare;
    std::vector<std::string_view> groups_needed;
    for (auto at = order_.rbegin();
         at != order_.rend() && powered - std::ssize(spare) > site_->min_servers; ++at) {
      const Server& server = site_->servers[*at];
      // If a group's emptiest server is needed, so are its others.
      if (!server.boot_s || !room_.is_used(*at) ||
          std::ranges::find(groups_needed, server.group) != groups_needed.end()) {
        continue;
      }
      if (room_.try_without(*at)) {
        spare.push_back(*at);
      } else {
        groups_needed.emplace_back(server.group);
      }
    }
    return spare;
  }

  // Keeps the greatest need of the last `delay_s_` at the front.
  void note_need(int servers, Seconds now) {
    std::erase_if(needs_, [&](const Need& need) {
      return need.servers <= servers || now - need.time >= delay_s_;
    });
    needs_.push_back({now, servers});
  }

  const Site* site_;
  Seconds delay_s_;
  Thrift thrift_;
  Room room_;
  std::vector<std::size_t> order_;
  std::vector<Need> needs_;
};

}  // namespace

std::unique_ptr<NodeScaler> start_reactive(const Site& site, const Json& settings,
                                           const Json& state) {
  return std::make_unique<Reactive>(site, settings, state);
}

}  // namespace edgewise
