// `reactive`: starts a server as soon as headroom runs short, and drains one that has not been
// needed for a while.
#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "policy/ladder.h"
#include "policy/method.h"
#include "policy/power/room.h"

namespace edgewise {
namespace {

class Reactive : public NodeScaler {
 public:
  Reactive(const Site& site, const Json& settings, const Json& state)
      : site_(&site),
        delay_s_(number_at(settings, "delay_s", 0, 365 * day_s)),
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
                        site_->servers[server].watts_per_idle_core(), -servers[server].reserved.cpu,
                        server);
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
  Room room_;
  std::vector<std::size_t> order_;
  std::vector<Need> needs_;
};

Choice reactive_choice(double headroom_servers, Seconds delay_s) {
  return {"reactive", {{"headroom_servers", headroom_servers}, {"delay_s", delay_s}}};
}

// In quarters of a server at first, and up to the whole site, which keeps every server on.
std::vector<double> headrooms_to_try(const Site& site) {
  std::vector<double> headrooms{0};
  while (headrooms.back() < static_cast<double>(site.servers.size())) {
    const int quarters = std::max(1, static_cast<int>(headrooms.back()));
    headrooms.push_back(headrooms.back() + quarters / 4.0);
  }
  return headrooms;
}

Json fit_reactive(const SitePast& past) {
  // The least headroom that passes is too little: a burst that has to wait for a boot may not have
  // happened in the past.
  constexpr double margin_servers = 0.5;
  constexpr std::array delays_s{60 * minute_s, 30 * minute_s, 15 * minute_s, 5 * minute_s};

  const std::vector<double> headrooms = headrooms_to_try(past.site());
  const auto least_headroom = [&](Seconds delay_s, Fidelity fidelity, int guess) {
    const SiteTrial all_on = past.trial({"always-on"}, fidelity);
    return first_passing(static_cast<int>(headrooms.size()) - 1, guess, [&](int rung) {
      return adds_little(all_on, past.trial(reactive_choice(headrooms[rung], delay_s), fidelity));
    });
  };

  std::array<int, delays_s.size()> rungs{};
  std::array<double, delays_s.size()> energies_kwh{};
  tbb::parallel_for(std::size_t{0}, delays_s.size(), [&](std::size_t at) {
    rungs[at] = least_headroom(delays_s[at], Fidelity::fast, 1);
    const Choice with_margin = reactive_choice(headrooms[rungs[at]] + margin_servers, delays_s[at]);
    energies_kwh[at] = past.trial(with_margin, Fidelity::fast).energy_kwh;
  });
  // A longer delay means fewer power cycles, which is worth 1% of the energy.
  const double good_enough_kwh = 1.01 * std::ranges::min(energies_kwh);
  const auto best =
      std::ranges::find_if(energies_kwh, [&](double kwh) { return kwh <= good_enough_kwh; }) -
      energies_kwh.begin();

  const int rung = least_headroom(delays_s[best], Fidelity::exact, rungs[best]);
  return reactive_choice(headrooms[rung] + margin_servers, delays_s[best]).settings;
}

std::string describe_reactive(const Json& settings) {
  return fmt::format(
      "A server is started when less than {} of a server is free, and drained and switched off "
      "once it has been spare for {}.",
      format_percent(settings["headroom_servers"]), format_duration(settings["delay_s"]));
}

}  // namespace

PowerMethod reactive_power() {
  return {.name = "reactive",
          .fit = fit_reactive,
          .describe = describe_reactive,
          .start = [](const Site& site, const Json& settings,
                      const Json& state) -> std::unique_ptr<NodeScaler> {
            return std::make_unique<Reactive>(site, settings, state);
          }};
}

}  // namespace edgewise
