#include "planner/sizing.h"

#include <fmt/format.h>

#include <algorithm>

#include "planner/trials.h"
#include "policy/ladder.h"

namespace edgewise {
namespace {

// Keeps the largest servers, or adds more like them.
Site with_server_count(Site site, std::size_t count) {
  std::ranges::stable_sort(site.servers, std::greater{}, [](const Server& server) {
    return std::pair(server.capacity.cpu, server.capacity.memory);
  });
  Server more = site.servers.front();
  auto number = std::ranges::count(site.servers, more.group, &Server::group);
  while (site.servers.size() < count) {
    more.name = fmt::format("{}-{}", more.group, ++number);
    site.servers.insert(site.servers.begin(), more);
  }
  site.servers.resize(count);
  return site;
}

}  // namespace

std::optional<SiteSize> find_size(const Site& site, const History& past, const SearchResult& found,
                                  SearchOptions options) {
  constexpr std::size_t most_growth = 8;
  options.power = {"always-on"};
  Site roomy = site;
  Candidate reference = found.candidates[found.recommended];
  while (reference.fitted.most_spent() > 1) {
    if (roomy.servers.size() >= most_growth * site.servers.size()) {
      return std::nullopt;
    }
    roomy = with_server_count(roomy, 2 * roomy.servers.size());
    options.progress(fmt::format("Sizing: trying {} servers", roomy.servers.size()));
    SearchResult again = search_policies(roomy, past, options);
    reference = std::move(again.candidates[again.recommended]);
  }

  options.progress("Sizing: taking servers away");
  reference.policy.power = {"always-on"};
  const int rungs = static_cast<int>(roomy.servers.size()) - site.min_servers;
  const int more = first_passing(rungs, rungs - 1, [&](int rung) {
    const Trials smaller(with_server_count(roomy, site.min_servers + rung), past, {}, options.seed);
    return adds_little(reference.fitted, smaller.run(reference.policy, Fidelity::exact));
  });
  return SiteSize{with_server_count(roomy, site.min_servers + more), std::move(reference.policy)};
}

}  // namespace edgewise
