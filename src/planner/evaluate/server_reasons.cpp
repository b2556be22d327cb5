#include "planner/evaluate/server_reasons.h"

#include <algorithm>
#include <ranges>

#include "planner/bound/power_floor.h"
#include "planner/evaluate/power_spells.h"
#include "planner/evaluate/stand_ins.h"
#include "planner/evaluate/unmet_needs.h"

namespace edgewise {
namespace {

Seconds time_within(const Window& window, Seconds from, Seconds to) {
  return std::clamp(to, window.start, window.end) - std::clamp(from, window.start, window.end);
}

// With no extra pod, an eviction must leave enough that are ready.
bool may_be_drained(const Tenant& tenant, int replicas) {
  const int must_stay = std::max(tenant.min_available, tenant.drain == Drain::evict ? 1 : 0);
  return tenant.drain == Drain::surge || (tenant.drain != Drain::forbidden && replicas > must_stay);
}

// Goes through the held-out window, minute by minute.
class ReasonTally {
 public:
  ReasonTally(const Scenario& scenario, const Policy& policy, const Recording& recording);

  void add_minute(std::size_t minute);
  std::vector<ServerReasons> finish() &&;

 private:
  struct Tracked {
    std::vector<PowerSpell> spells;
    Watts idle_per_core = 0;
    std::size_t spell = 0;  // the first that had not ended when the minute began
    Seconds last_needed = -never;
    std::map<WhyOn, std::map<std::size_t, double>> shares;

    // These are of the present minute.
    Seconds serving_s = 0;
    std::optional<UnmetNeeds::Need> obstacle;  // to switching it off
  };

  void look_at_spells(Tracked& server, const Window& minute) const;
  void look_at_pods(std::size_t minute);
  void look_for_gaps(const Window& minute);
  std::vector<std::size_t> servers_in_order() const;
  UnmetNeeds::Need reason_for(std::size_t server, Seconds now);

  const Site* site_;
  const History* history_;
  Window window_;
  const Recording* recording_;
  bool switches_servers_;
  UnmetNeeds needs_;
  StandIns stand_ins_;
  std::vector<Tracked> servers_;
  std::vector<PodLife> pods_to_come_;  // of tenants that get no extra pod; the next is the last
  std::vector<PodLife> pods_;
  UnmetNeeds::Need gaps_{WhyOn::no_data, {}};  // in the present minute
  std::vector<ServerReasons> reasons_;
};

ReasonTally::ReasonTally(const Scenario& scenario, const Policy& policy, const Recording& recording)
    : site_(&scenario.site),
      history_(&scenario.history),
      window_(scenario.held_out),
      recording_(&recording),
      switches_servers_(policy.power.method != all_on),
      needs_(scenario, policy, recording),
      stand_ins_(scenario.site),
      reasons_(scenario.site.servers.size()) {
  for (std::vector<PowerSpell>& spells : power_spells(*site_, recording)) {
    const Server& server = site_->servers[servers_.size()];
    const double cores = to_cores(std::max<Millicores>(1, server.capacity.cpu)) * server.speed;
    servers_.push_back(
        {.spells = std::move(spells), .idle_per_core = power_floor_of(server).idle / cores});
  }
  std::ranges::copy_if(recording.pods, std::back_inserter(pods_to_come_), [&](const PodLife& pod) {
    return site_->tenants[pod.tenant].drain != Drain::surge;
  });
  std::ranges::stable_sort(pods_to_come_, std::greater{}, &PodLife::placed);
}

void ReasonTally::look_at_spells(Tracked& server, const Window& minute) const {
  const std::vector<PowerSpell>& spells = server.spells;
  while (server.spell + 1 < spells.size() && spells[server.spell].stopped <= minute.start) {
    ++server.spell;
  }
  server.serving_s = 0;
  for (std::size_t at = server.spell; at < spells.size() && spells[at].ready < minute.end; ++at) {
    server.serving_s += time_within(minute, spells[at].ready, spells[at].stopped);
  }
  const auto most = static_cast<std::size_t>(site_->max_power_cycles_per_day);
  server.obstacle.reset();
  if (most == 0 ||
      (server.spell >= most && minute.start - spells[server.spell + 1 - most].started < day_s)) {
    server.obstacle = {WhyOn::power_cycles, {}};
  }
}

void ReasonTally::look_at_pods(std::size_t minute) {
  const Seconds now = recording_->start_of(minute);
  for (; !pods_to_come_.empty() && pods_to_come_.back().placed <= now; pods_to_come_.pop_back()) {
    pods_.push_back(pods_to_come_.back());
  }
  std::erase_if(pods_, [&](const PodLife& pod) { return pod.stopped <= now; });
  for (const PodLife& pod : pods_) {
    const int replicas = recording_->tenants[pod.tenant][minute].replicas;
    if (may_be_drained(site_->tenants[pod.tenant], replicas)) {
      continue;
    }
    std::optional<UnmetNeeds::Need>& obstacle = servers_[pod.server].obstacle;
    if (!obstacle || obstacle->why != WhyOn::undrainable) {
      obstacle = {WhyOn::undrainable, {}};
    }
    obstacle->shares[pod.tenant] = 1;
  }
}

// The controller starts every server while a tenant has no data.
void ReasonTally::look_for_gaps(const Window& minute) {
  gaps_.shares.clear();
  for (std::size_t tenant = 0; tenant < history_->demand.size(); ++tenant) {
    if (!history_->demand[tenant].is_known_between(minute.start, minute.end)) {
      gaps_.shares[tenant] = 1;
    }
  }
}

std::vector<std::size_t> ReasonTally::servers_in_order() const {
  std::vector<std::size_t> order;
  for (std::size_t server = 0; server < servers_.size(); ++server) {
    if (servers_[server].serving_s > 0) {
      order.push_back(server);
    }
  }
  std::ranges::sort(order, {}, [&](std::size_t index) {
    const Tracked& server = servers_[index];
    const PowerSpell& spell = server.spells[server.spell];
    return std::tuple(site_->servers[index].may_go_off(), !server.obstacle, server.idle_per_core,
                      -spell.stopped, spell.started, index);
  });
  return order;
}

UnmetNeeds::Need ReasonTally::reason_for(std::size_t server, Seconds now) {
  Tracked& tracked = servers_[server];
  const std::optional<UnmetNeeds::Need> need = needs_.add(server);
  if (!site_->servers[server].may_go_off()) {
    return {site_->servers[server].keep_on ? WhyOn::keep_on : WhyOn::no_boot, {}};
  }
  if (need) {
    tracked.last_needed = now;
    return *need;
  }
  if (!switches_servers_) {
    return {WhyOn::always_on, {}};
  }
  if (!gaps_.shares.empty()) {
    tracked.last_needed = now;
    return gaps_;
  }
  const bool was_just_needed = now - tracked.last_needed <= site_->min_off_s;
  return tracked.obstacle.value_or(
      UnmetNeeds::Need{was_just_needed ? WhyOn::min_off : WhyOn::headroom, {}});
}

void ReasonTally::add_minute(std::size_t minute) {
  const Seconds now = recording_->start_of(minute);
  const Window span{.start = now, .end = now + recording_->length_of(minute)};
  for (Tracked& server : servers_) {
    look_at_spells(server, span);
  }
  look_for_gaps(span);
  look_at_pods(minute);
  needs_.begin(minute);
  const std::vector<std::size_t> order = servers_in_order();
  const std::vector<Watts> avoidable = stand_ins_.watts_saved(order);
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    Tracked& server = servers_[order[rank]];
    const UnmetNeeds::Need reason = reason_for(order[rank], now);
    TimeOn& time = reasons_[order[rank]][reason.why];
    time.length_s += server.serving_s;
    time.avoidable_joules += avoidable[rank] * server.serving_s;
    for (const auto& [workload, share] : reason.shares) {
      server.shares[reason.why][workload] += share;
    }
  }
}

std::vector<ServerReasons> ReasonTally::finish() && {
  constexpr int most_named = 3;
  for (std::size_t server = 0; server < servers_.size(); ++server) {
    ServerReasons& reasons = reasons_[server];
    for (const auto& [started, ready, stopped, off] : servers_[server].spells) {
      reasons[WhyOn::booting].length_s += time_within(window_, started, ready);
      reasons[WhyOn::shutting_down].length_s += time_within(window_, stopped, off);
    }
    std::erase_if(reasons, [](const auto& reason) { return reason.second.length_s == 0; });
    for (const auto& [why, shares] : servers_[server].shares) {
      std::vector<std::pair<std::size_t, double>> ranked(shares.begin(), shares.end());
      std::ranges::stable_sort(ranked, std::greater{}, &std::pair<std::size_t, double>::second);
      for (const auto& [workload, share] : std::views::take(ranked, most_named)) {
        reasons[why].tenants.push_back(needs_.workloads()[workload].name);
      }
    }
  }
  return std::move(reasons_);
}

}  // namespace

std::vector<ServerReasons> why_servers_were_on(const Scenario& scenario, const Policy& policy,
                                               const Recording& recording) {
  ReasonTally tally(scenario, policy, recording);
  for (std::size_t minute = recording.minute_at(scenario.held_out.start);
       minute < recording.minutes(); ++minute) {
    tally.add_minute(minute);
  }
  return std::move(tally).finish();
}

}  // namespace edgewise
