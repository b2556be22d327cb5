#include "policy/power/server_selection.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "model/power.h"
#include "model/scheduling/capacity.h"

namespace edgewise {
namespace {

// Lower is more efficient. Watts per core are those at half load, between a quiet server and a
// full one.
double cost_of_running(const Server& server, Efficiency efficiency) {
  if (efficiency == Efficiency::per_server) {
    return watts_saved_when_off(server);
  }
  const double cores = to_cores(std::max<Millicores>(1, server.capacity.cpu));
  return (watts_at(server, cores / 2) - server.power.standby) / cores / server.speed;
}

// Where no forecast looks `min_off` ahead, a server must have been spare for that long. It is then
// expected to stay spare for as long again.
Seconds delay_in(const Site& site, const Json& settings, Seconds foresight_s) {
  const Seconds delay_s = number_at(settings, "delay_s", 0, 365 * day_s);
  return foresight_s < site.min_off_s ? std::max(delay_s, site.min_off_s) : delay_s;
}

// Without the setting, a tenant may add any number.
std::vector<int> likely_pods_in(const Site& site, const Json& settings) {
  const Json& likely = part_of(settings, likely_pods_key);
  std::vector<int> pods;
  pods.reserve(site.tenants.size());
  for (const Tenant& tenant : site.tenants) {
    pods.push_back(likely.contains(tenant.name)
                       ? integer_at(likely, tenant.name.c_str(), 0, most_replicas)
                       : most_replicas);
  }
  return pods;
}

}  // namespace

bool efficiencies_disagree(const Site& site) {
  std::vector<std::pair<double, double>> costs;
  costs.reserve(site.servers.size());
  for (const Server& server : site.servers) {
    costs.emplace_back(cost_of_running(server, Efficiency::per_core),
                       cost_of_running(server, Efficiency::per_server));
  }
  std::ranges::sort(costs);
  return std::ranges::adjacent_find(costs, [](const auto& one, const auto& next) {
           return one != next && (one.first == next.first || one.second >= next.second);
         }) != costs.end();
}

ServerSelection::ServerSelection(const Site& site, const Json& settings, const Json& state,
                                 Seconds foresight_s)
    : site_(&site),
      recurring_(site, part_of(settings, "recurring")),
      headroom_(site, number_at(settings, "headroom_servers", 0, 1e6) + site.spare_servers,
                likely_pods_in(site, settings)),
      servers_needed_(delay_in(site, settings, foresight_s), part_of(state, "needed")),
      order_(site.servers.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  if (settings.contains(fewest_servers_key)) {
    fewest_for_bursts_ = integer_at(settings, fewest_servers_key, 1, 1'000'000);
  }
  const auto efficiency =
      static_cast<Efficiency>(choice_at(settings, efficiency_key, efficiency_names()));
  for (const Server& server : site.servers) {
    running_costs_.push_back(cost_of_running(server, efficiency));
    // It may have to finish shutting down first, and a step passes before and after its boot.
    const Seconds ready_after_s =
        server.shutdown_s + server.boot_s.value_or(0) + 2 * site.metrics.interval_s;
    start_ahead_s_ = std::max(start_ahead_s_, server.may_go_off() ? ready_after_s : 0);
  }
  for (const Tenant& tenant : site.tenants) {
    const std::size_t index = speeds_.size();
    most_cores_a_pod_.push_back(to_cores(usable_cpu(site, tenant)));
    speeds_.push_back(dependable_speed(site, tenant));
    if (part_of(settings, "feedback").contains(tenant.name)) {
      budgets_.try_emplace(index, tenant.slo, value_at(settings["feedback"], tenant.name.c_str()),
                           part_of(part_of(state, "feedback"), tenant.name.c_str()));
    }
  }
  if (const Json& attempt = part_of(state, "attempt"); !attempt.is_null()) {
    const int last_server = static_cast<int>(site.servers.size()) - 1;
    attempt_ = {static_cast<std::size_t>(integer_at(attempt, "leaving", 0, last_server)),
                number_at(attempt, "time", -never, never),
                integer_at(attempt, "count", 1, 1'000'000)};
  }
  if (state.contains("exchange_since")) {
    exchange_would_save_since_ = number_at(state, "exchange_since", -never, never);
  }
}

double ServerSelection::cores_in_use(const Observation& observation) const {
  double cores = 0;
  for (std::size_t tenant = 0; tenant < observation.tenants.size(); ++tenant) {
    const TenantSample* sample = observation.tenants[tenant].sample;
    const double most =
        observation.tenants[tenant].ready * most_cores_a_pod_[tenant] * speeds_[tenant];
    if (sample == nullptr) {
      cores += most;
      continue;
    }
    const double used =
        std::reduce(sample->pod_cores.begin(), sample->pod_cores.end()) * speeds_[tenant];
    const double asked =
        sample->arrivals / sample->length_s * site_->tenants[tenant].service.cpu_per_request_s;
    cores += std::max(used, std::min(asked, most));
  }
  return cores;
}

// Returns the factor by which the worst tenant's debt raises the CPU that is needed.
double ServerSelection::spend_budgets(const Observation& observation) {
  double most = budgets_.empty() ? 1 : 0;
  for (auto& [tenant, budget] : budgets_) {
    if (const TenantSample* sample = observation.tenants[tenant].sample) {
      budget.spend(*sample);
    }
    most = std::max(most, budget.caution());
  }
  // A server's misses rise far more steeply with its load than a pod's do.
  return std::sqrt(most);
}

// Only a sample tells the site's clock. Without any, every server is started anyway.
void ServerSelection::expect_other_pods(const Observation& observation, Seconds now,
                                        Seconds ahead_s) {
  if (recurring_.empty()) {
    return;
  }
  const auto seen = std::ranges::find_if(
      observation.tenants, [](const TenantObservation& one) { return one.sample != nullptr; });
  if (seen != observation.tenants.end()) {
    headroom_.need_room_for(recurring_.most_within(now + seen->sample->local_offset_s, ahead_s));
  }
}

// The first is the best to have on: one that need not boot or finish shutting down, then the
// cheapest to keep on, then the fullest, then the least worn.
void ServerSelection::sort_by_preference(std::span<const ServerObservation> servers) {
  const auto preference = [&](std::size_t index) {
    const ServerObservation& server = servers[index];
    const bool is_off = server.state == ServerState::off;
    return std::tuple(is_off, server.is_stopping, running_costs_[index],
                      is_off ? server.boots : -server.reserved.cpu, index);
  };
  if (!std::ranges::is_sorted(order_, {}, preference)) {
    std::ranges::sort(order_, {}, preference);
  }
}

ServerOrder ServerSelection::start(std::size_t server) {
  exchange_would_save_since_.reset();
  return {server, ServerOrder::Action::start};
}

PowerAdvice ServerSelection::start_servers(std::span<const ServerObservation> servers,
                                           int powered) {
  PowerAdvice advice{.reason = powered < fewest_for_bursts_ ? "the plan keeps more on for bursts"
                                                            : "fewer than min_servers are on"};
  if (headroom_.is_short()) {
    advice.reason = "headroom is short";
  }
  for (auto server = order_.begin(); server != order_.end() && headroom_.is_short(); ++server) {
    if (!servers[*server].failed && headroom_.try_with(*server)) {
      advice.orders.push_back(start(*server));
    }
  }
  for (auto server = order_.begin();
       server != order_.end() && powered + std::ssize(advice.orders) < min_servers_; ++server) {
    if (!servers[*server].failed && !headroom_.is_used(*server)) {
      headroom_.take(*server);
      advice.orders.push_back(start(*server));
    }
  }
  return advice;
}

bool ServerSelection::may_drain(std::size_t server) const {
  return site_->servers[server].may_go_off() && headroom_.is_used(server);
}

// Goes from the least preferred server up. The first that the site can do without is the one that
// is drained next.
std::vector<std::size_t> ServerSelection::spare_servers(std::span<const ServerObservation> servers,
                                                        int powered) {
  // The emptiest server's pods may be the very ones that fit nowhere else, so a few are tried.
  constexpr std::ptrdiff_t tries_a_group = 3;
  std::vector<std::size_t> spare;
  std::vector<std::string_view> refusals;  // by group
  for (auto at = order_.rbegin(); at != order_.rend() && powered - std::ssize(spare) > min_servers_;
       ++at) {
    const std::string& group = site_->servers[*at].group;
    if (servers[*at].kept_on || servers[*at].is_needed || !may_drain(*at) ||
        std::ranges::count(refusals, group) >= (spare.empty() ? tries_a_group : 1)) {
      continue;
    }
    if (headroom_.would_add_up_without(*at) && headroom_.try_without(*at)) {
      spare.push_back(*at);
    } else {
      refusals.emplace_back(group);
    }
  }
  return spare;
}

int ServerSelection::failed_attempts(std::size_t leaving) const {
  return attempt_ && attempt_->leaving == leaving ? attempt_->count : 0;
}

// For the least efficient server that may go off. It leaves `headroom_` as it would be afterwards.
std::optional<Exchange> ServerSelection::find_exchange(std::span<const ServerObservation> servers) {
  const auto leaving = std::ranges::find_if(
      order_.rbegin(), order_.rend(),
      [&](std::size_t server) { return !servers[server].kept_on && may_drain(server); });
  const auto is_more_efficient = [&](std::size_t server) {
    return servers[server].state == ServerState::off && !servers[server].failed &&
           !servers[server].is_resting && running_costs_[server] < running_costs_[*leaving];
  };
  if (leaving == order_.rend() || std::ranges::none_of(order_, is_more_efficient)) {
    return std::nullopt;
  }
  Exchange exchange{.leaving = *leaving};
  headroom_.give_up(*leaving);
  for (const std::size_t server : order_ | std::views::filter(is_more_efficient)) {
    if (headroom_.try_with(server)) {
      exchange.coming.push_back(server);
    }
  }
  // It is on only for min_servers, so any other will do.
  if (exchange.coming.empty()) {
    exchange.coming.push_back(*std::ranges::find_if(order_, is_more_efficient));
  }
  // Each failed attempt starts one more server in the next. Once there are no more, it gives up.
  int more = failed_attempts(*leaving);
  for (const std::size_t server : order_ | std::views::filter(is_more_efficient)) {
    if (more > 0 && std::ranges::count(exchange.coming, server) == 0) {
      exchange.coming.push_back(server);
      --more;
    }
  }
  return headroom_.is_short() || more > 0 ? std::nullopt : std::optional(exchange);
}

// An exchange is made only once the saving that was passed up by waiting would have paid for the
// boots. If the load then changes at once, the loss is at most as large as that of the wait.
PowerAdvice ServerSelection::exchange_servers(const Observation& observation, Seconds now) {
  const auto& servers = observation.servers;
  PowerAdvice advice;
  const std::optional<Exchange> exchange = find_exchange(servers);
  const Seconds payback_s =
      exchange ? exchange->payback_s(*site_, servers, cores_in_use(observation)) : never;
  if (payback_s == never) {
    exchange_would_save_since_.reset();
    return advice;
  }
  exchange_would_save_since_ = exchange_would_save_since_.value_or(now);
  if (now - *exchange_would_save_since_ >= std::max(payback_s, servers_needed_.span_s())) {
    attempt_ = {exchange->leaving, now, failed_attempts(exchange->leaving) + 1};
    advice.is_exchange = true;
    advice.reason = "more efficient servers can take over from one that is on";
    for (const std::size_t server : exchange->coming) {
      advice.orders.push_back(start(server));
    }
  }
  return advice;
}

PowerAdvice ServerSelection::step(const Observation& observation, const Need& need, Seconds now) {
  const auto& servers = observation.servers;
  const auto powered =
      static_cast<int>(std::ranges::count_if(servers, &ServerObservation::stays_powered));
  min_servers_ = std::max({site_->min_servers, observation.min_servers, fewest_for_bursts_});
  const double factor = spend_budgets(observation);
  if (attempt_ &&
      (servers[attempt_->leaving].state == ServerState::off || now - attempt_->time >= day_s)) {
    attempt_.reset();
  }
  sort_by_preference(servers);
  headroom_.observe(observation);
  expect_other_pods(observation, now, start_ahead_s_);
  headroom_.need_cores(factor * need.to_start);

  // Having seen nothing yet, it takes every powered server as needed.
  if (const PowerAdvice advice = start_servers(servers, powered);
      !advice.orders.empty() || servers_needed_.empty()) {
    servers_needed_.add(powered + static_cast<int>(advice.orders.size()), now);
    return advice.orders.empty() ? PowerAdvice{.reason = "just started"} : advice;
  }

  expect_other_pods(observation, now, start_ahead_s_ + site_->min_off_s);
  headroom_.need_cores(factor * need.to_keep);
  headroom_.need_room_to_roll();
  const std::vector<std::size_t> spare = spare_servers(servers, powered);
  // The delay runs from the end of a boot, or a server could go off the moment that it came on.
  const bool is_booting =
      std::ranges::count(servers, ServerState::booting, &ServerObservation::state) > 0;
  servers_needed_.add(is_booting ? powered : powered - static_cast<int>(spare.size()), now);
  const bool is_changing = is_booting || std::ranges::any_of(servers, &ServerObservation::cordoned);
  if (spare.empty()) {
    PowerAdvice exchange = is_changing ? PowerAdvice() : exchange_servers(observation, now);
    if (exchange.is_exchange) {
      return exchange;
    }
    if (powered <= fewest_for_bursts_) {
      return {.reason = "the plan keeps so many on for bursts"};
    }
    return {.reason = powered <= min_servers_ ? "no more than min_servers are on"
                                              : "every powered server is needed"};
  }
  if (is_changing) {
    return {.reason = "another server is draining or booting"};
  }
  if (servers_needed_.value() >= powered) {
    return {.reason = "a spare server was needed within the delay"};
  }
  // An exchange has done its work if it frees another server of the same kind instead.
  if (attempt_ && spare.front() != attempt_->leaving &&
      running_costs_[spare.front()] >= running_costs_[attempt_->leaving]) {
    attempt_.reset();
  }
  return {{{spare.front(), ServerOrder::Action::drain}}, "a server has been spare for the delay"};
}

Json ServerSelection::state() const {
  Json json = {{"needed", servers_needed_.state()}, {"feedback", Json::object()}};
  if (attempt_) {
    json["attempt"] = {
        {"leaving", attempt_->leaving}, {"time", attempt_->time}, {"count", attempt_->count}};
  }
  if (exchange_would_save_since_) {
    json["exchange_since"] = *exchange_would_save_since_;
  }
  for (const auto& [tenant, budget] : budgets_) {
    json["feedback"][site_->tenants[tenant].name] = budget.state();
  }
  return json;
}

}  // namespace edgewise
