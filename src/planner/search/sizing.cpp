#include "planner/search/sizing.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/scheduling/capacity.h"
#include "planner/replay/trials.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

// The server as it comes, with nothing on it.
Server another_like(Server server, std::ptrdiff_t number) {
  server.name = fmt::format("{}-{}", server.group, number);
  server.capacity += std::exchange(server.hosted, {});
  server.keep_on = false;
  return server;
}

std::vector<std::size_t> most_wanted_first(const Site& site) {
  std::vector<std::size_t> order(site.servers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t index) {
    const Server& server = site.servers[index];
    return std::tuple(server.keep_on, server.all_cpu(), server.capacity.memory);
  });
  auto unspoken_for = order.begin();
  for (const Tenant& tenant : with_other_pods_as_tenants(site).tenants) {
    const auto host = std::ranges::find_if(
        order, [&](std::size_t index) { return may_run_on(tenant, site.servers[index]); });
    if (host != order.end() && host >= unspoken_for) {
      std::rotate(unspoken_for++, host, host + 1);
    }
  }
  return order;
}

// With every server on, they wait only for another pod to stop.
bool has_room_for_other_pods(const SiteTrial& trial) {
  constexpr double tolerated = 0.01;
  return std::ranges::all_of(trial.other_pods_waiting,
                             [](double share) { return share <= tolerated; });
}

bool has_room_when_all_on(const Scenario& scenario, Policy policy,
                          const std::vector<SteadyLoad>& steady, std::uint64_t seed) {
  if (scenario.site.other_pods.empty()) {
    return true;
  }
  policy.power = {all_on};
  const Trials trials(scenario.site, past_of(scenario.history, scenario.held_out), steady, seed);
  return has_room_for_other_pods(trials.run(policy, Fidelity::fast));
}

int fewest_possible(const Site& site) {
  return std::max({1, site.min_servers,
                   static_cast<int>(std::ranges::count_if(site.servers, &Server::keep_on))});
}

}  // namespace

Scenario with_server_count(Scenario scenario, std::size_t count) {
  std::vector<std::size_t> kept = most_wanted_first(scenario.site);
  kept.resize(std::min(count, kept.size()));
  std::ranges::sort(kept);
  const std::vector<Server> all = std::exchange(scenario.site.servers, {});
  const auto hosted_cores = std::exchange(scenario.history.hosted_cores, {});
  std::vector<Server>& servers = scenario.site.servers;
  for (const std::size_t index : kept) {
    if (hosted_cores.contains(index)) {
      scenario.history.hosted_cores.emplace(servers.size(), hosted_cores.at(index));
    }
    servers.push_back(all[index]);
  }
  const Server largest = std::ranges::max(all, {}, [](const Server& server) {
    return std::tuple(server.dedicated.empty(), server.all_cpu(), server.capacity.memory);
  });
  while (servers.size() < count) {
    servers.push_back(
        another_like(largest, std::ranges::count(servers, largest.group, &Server::group) + 1));
  }
  return scenario;
}

std::optional<SiteSize> find_size(const Scenario& scenario, const SearchResult& found,
                                  SearchOptions options) {
  constexpr std::size_t most_growth = 8;
  options.power = {all_on};
  options.share_done = SearchOptions().share_done;
  Scenario roomy = scenario;
  Candidate reference = found.candidates[found.recommended];
  const std::vector<SteadyLoad>& steady = found.steady_loads;
  while (reference.fitted.most_spent() > 1 ||
         !has_room_when_all_on(roomy, reference.policy, steady, options.seed)) {
    const std::size_t count = roomy.site.servers.size();
    if (count >= most_growth * scenario.site.servers.size()) {
      return std::nullopt;
    }
    roomy = with_server_count(roomy, 2 * count);
    options.progress(fmt::format("Sizing: trying {} servers", 2 * count));
    SearchResult again =
        search_policies(roomy.site, past_of(roomy.history, roomy.held_out), options);
    reference = std::move(again.candidates[again.recommended]);
  }

  options.progress("Sizing: taking servers away");
  reference.policy.power = {all_on};
  const int fewest = fewest_possible(roomy.site);
  const int most_more = static_cast<int>(roomy.site.servers.size()) - fewest;
  int more = most_more - 1;
  for (const Fidelity fidelity : {Fidelity::fast, Fidelity::exact}) {
    more = first_passing(most_more, more, [&](int extra) {
      const Scenario smaller = with_server_count(roomy, fewest + extra);
      const Trials trials(smaller.site, past_of(smaller.history, smaller.held_out), steady,
                          options.seed);
      const SiteTrial trial = trials.run(reference.policy, fidelity);
      return adds_little(reference.fitted, trial) && has_room_for_other_pods(trial);
    });
  }
  return SiteSize{with_server_count(roomy, fewest + more + scenario.site.spare_servers),
                  std::move(reference.policy)};
}

}  // namespace edgewise
