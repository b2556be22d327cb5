#include "live/live_site.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cluster/subprocess.h"
#include "formats/timestamps.h"

namespace edgewise {
namespace {

bool is_own_node(const std::string& name) {
  const char* told = std::getenv("NODE_NAME");
  return name == (told ? told : own_host_name());
}

bool may_switch_off(const Policy& policy, const Server& server) {
  return server.may_go_off() && policy.power.method != all_on;
}

}  // namespace

LiveSite::LiveSite(const StandalonePlan& plan, const Controller& controller, const LiveParts& parts,
                   const Json& state)
    : plan_(&plan),
      parts_(parts),
      clock_(plan.site.timezone, plan.history_start),
      tenants_(plan.site.tenants.size()),
      servers_(plan.site.servers.size()),
      server_statuses_(plan.site.servers.size()) {
  keepers_.reserve(tenants_.size());
  for (const Tenant& tenant : plan.site.tenants) {
    const std::size_t index = keepers_.size();
    tenant_of_deployment_[deployment_of(tenant)] = index;
    if (follows_servers(plan.policy.scale[index])) {
      followers_.insert(deployment_of(tenant));
    }
    keepers_.emplace_back(plan, index, controller.window_s(index),
                          part_of(part_of(state, "tenants"), tenant.name.c_str()));
  }
  if (!state.is_null()) {
    seconds_run_ = number_at(state, "seconds_run", 0, never);
    saved_joules_ = number_at(state, "saved_joules", -never, never);
  }
}

Json LiveSite::state() const {
  Json state = {{"seconds_run", seconds_run_}, {"saved_joules", saved_joules_}};
  for (const TenantKeeper& keeper : keepers_) {
    state["tenants"][keeper.status().name] = keeper.state();
  }
  return state;
}

// Or would, if it only watches.
bool LiveSite::acts_on_power() const {
  return parts_.options->applies_power || !parts_.options->applies_anything();
}

std::unordered_map<std::string, double> LiveSite::read_pod_cores() const try {
  return parts_.reader->pod_cores();
} catch (const std::runtime_error& error) {
  parts_.journal->warn(parts_.journal->self(), "NoPodMetrics", error.what());
  return {};
}

void LiveSite::read_cluster(bool with_budgets) {
  snapshot_ = parts_.reader->read(with_budgets);
  for (const auto& [name, tenant] : tenant_of_deployment_) {
    if (const auto found = snapshot_.workloads.find(name); found != snapshot_.workloads.end()) {
      found->second.is_never_surged = plan_->site.tenants[tenant].drain != Drain::surge;
    }
  }
  if (const std::vector<std::string> faults = snapshot_.faults(); !faults.empty()) {
    parts_.journal->warn(parts_.journal->self(), "NotUnderstood",
                         fmt::format("{}", fmt::join(faults, "; ")));
  }
  parts_.power->look(snapshot_, plan_->site);
  parts_.scale->look(snapshot_);
}

Observation LiveSite::observe_at(Seconds time) {
  // The cluster is read last, so that it is freshest when it is acted on.
  const auto rates = parts_.sampler->read(plan_->site.tenants, plan_->history_start + time);
  read_cluster(acts_on_power());
  observe_tenants(rates, time);
  observe_servers();
  count_energy(time);
  return {tenants_, servers_};
}

// It needs no memory of what was added, so a crash cannot make it add them twice.
int LiveSite::replicas_without_replacements(const ClusterWorkload& deployment) const {
  const int replicas = deployment.replicas();
  const auto node = parts_.power->draining_node();
  if (!node || !deployment.can_surge()) {
    return replicas;
  }
  const ReplicaCounts before = parts_.power->mark_of(*node)->replicas;
  const auto own = before.find(deployment.deployment->changeable.full_name());
  return own == before.end()
             ? replicas
             : std::min(replicas, std::max(own->second, replicas - deployment.pods_on(*node)));
}

void LiveSite::observe_tenants(const std::vector<std::optional<TenantRates>>& rates, Seconds time) {
  const auto pod_cores = read_pod_cores();
  for (const auto& [name, tenant] : tenant_of_deployment_) {
    const auto found = snapshot_.workloads.find(name);
    const ClusterWorkload* deployment =
        found == snapshot_.workloads.end() ? nullptr : &found->second;
    tenants_[tenant] = keepers_[tenant].observe(
        deployment, deployment ? replicas_without_replacements(*deployment) : 0,
        {&rates[tenant], &pod_cores, time, clock_.offset_at(time)}, *parts_.journal);
  }
}

std::string LiveSite::why_none_may_go_off() const {
  if (!acts_on_power()) {
    return "edgewise runs without --apply power";
  }
  for (const TenantKeeper& keeper : keepers_) {
    if (!keeper.has_data()) {
      return "no data for " + keeper.status().name;
    }
    if (keeper.awaits_its_patch()) {
      return fmt::format("the pods of {} still await `edgewise apply`", keeper.status().name);
    }
  }
  return "";
}

std::string LiveSite::why_a_pod_stays(const ClusterPod& pod) const {
  const ClusterWorkload* workload = snapshot_.workload_of(pod);
  if (workload == nullptr || pod.is_ending) {
    return "";
  }
  if (const auto tenant = tenant_of_deployment_.find(pod.owner);
      tenant != tenant_of_deployment_.end() &&
      plan_->site.tenants[tenant->second].drain == Drain::forbidden) {
    return fmt::format("it has a pod of {}, which the plan never evicts", pod.owner);
  }
  // Replacements would be split between the old pods and the new.
  const std::string why =
      workload->is_rolling_out() ? "rolling out" : parts_.scale->why_hands_off(*workload);
  return why.empty() ? "" : fmt::format("it has a pod of {}, which is {}", pod.owner, why);
}

std::string LiveSite::why_it_stays_on(const Server& server, const Snapshot::Node& node,
                                      const KeepOnRules& rules) const {
  if (!may_switch_off(plan_->policy, server)) {
    return "the plan never switches it off";
  }
  if (node.object->is_paused) {
    return "it is paused";
  }
  if (const std::set<std::string> reasons = rules.reasons_for(node); !reasons.empty()) {
    return *reasons.begin();
  }
  if (is_own_node(server.name)) {
    return "it runs edgewise itself";
  }
  for (const ClusterPod* pod : node.pods) {
    if (std::string why = why_a_pod_stays(*pod); !why.empty()) {
      return why;
    }
  }
  // The scheduler may need a while to notice the server that was started for a pod.
  if (snapshot_.time - node.object->ready_changed < 2 * scheduling_patience_s &&
      std::ranges::any_of(
          tried_for_pod_, [&](const auto& tried) { return tried.second.contains(server.name); })) {
    return "it was started for a pod that still waits";
  }
  if (const UnixTime retry_at = parts_.power->mark_of(server.name)->retry_at;
      snapshot_.time < retry_at) {
    return "the last try failed; the next is at " + format_timestamp(std::ceil(retry_at));
  }
  return held_on_;
}

// Pods that are no tenant's count only beyond what the plan set aside for them.
void LiveSite::count_pods(const Snapshot::Node& node, std::size_t index) {
  const Server& server = plan_->site.servers[index];
  ServerObservation& seen = servers_[index];
  Resources others = Resources() - server.overhead - server.hosted;
  for (const ClusterPod* pod : node.pods) {
    const auto tenant = tenant_of_deployment_.find(pod->owner);
    if (tenant == tenant_of_deployment_.end()) {
      others += pod->requests;
    } else if (!pod->is_ending) {
      seen.reserved += pod->requests;
      ++seen.pods[tenant->second];
    }
  }
  seen.reserved += most_of_each(others, {});
}

void LiveSite::observe_servers() {
  held_on_ = why_none_may_go_off();
  const KeepOnRules rules(snapshot_);
  std::optional<DrainCheck> check;
  if (held_on_.empty() && plan_->policy.power.method != all_on) {
    check.emplace(snapshot_, followers_);
  }
  for (std::size_t server = 0; server < servers_.size(); ++server) {
    observe_server(server, rules, check ? &*check : nullptr);
  }
}

void LiveSite::observe_server(std::size_t index, const KeepOnRules& rules, DrainCheck* check) {
  const Server& server = plan_->site.servers[index];
  ServerObservation& seen = servers_[index];
  ServerStatus& status = server_statuses_[index];
  seen = {.state = ServerState::off, .pods = std::vector<int>(tenants_.size()), .failed = true};
  const auto mark = parts_.power->mark_of(server.name);
  if (!mark) {
    status = {server.name, "unusable", "it is not in the cluster, or its annotation is damaged"};
    parts_.journal->warn(subject_of_node(server.name), "UnknownServer",
                         status.why + "; check the site file's `nodes`");
    return;
  }
  const Snapshot::Node& node = snapshot_.nodes.at(server.name);
  status = {server.name, std::string(mark->keeps_cordoned() ? mark->stage_name() : "on")};
  if (mark->is_down()) {
    seen.failed = !acts_on_power() || !parts_.power->can_start(server.name);
  } else if (mark->stage == PowerMark::Stage::booting) {
    seen.state = ServerState::booting;
    seen.failed = false;
  } else if (mark->keeps_cordoned() && node.object->is_paused) {
    status = {server.name, "unusable", "it was paused in the midst of a drain"};
  } else if (!mark->keeps_cordoned() && (node.object->is_cordoned || !node.object->is_ready)) {
    status.state = "unusable";
    status.why = node.object->is_ready ? "someone else cordoned it" : "it is not Ready";
  } else {
    DrainCheck::Obstacle obstacle{why_it_stays_on(server, node, rules)};
    if (obstacle.why.empty() && check != nullptr) {
      obstacle = check->obstacle_to(node);
    }
    status.why = obstacle.why;
    const bool is_too_soon =
        parts_.power->is_stopping_one() || !std::ranges::all_of(keepers_, &TenantKeeper::is_sure);
    seen = {.cordoned = mark->keeps_cordoned(),
            .pods = std::move(seen.pods),
            .kept_on = (!obstacle.why.empty() && !obstacle.more_servers_would_do) || is_too_soon,
            .is_needed = obstacle.more_servers_would_do};
    count_pods(node, index);
  }
}

// By the site file's watts. Time in which the controller did not run is not counted.
void LiveSite::count_energy(Seconds time) {
  const Seconds length_s =
      std::clamp(time - last_time_.value_or(time), 0.0,
                 TenantKeeper::steps_to_be_sure * plan_->site.metrics.interval_s);
  last_time_ = time;
  seconds_run_ += length_s;
  for (const Server& server : plan_->site.servers) {
    const PowerMark mark = parts_.power->mark_of(server.name).value_or(PowerMark{});
    if (mark.stage == PowerMark::Stage::off) {
      saved_joules_ += (server.power.idle - server.power.standby) * length_s;
    } else if (mark.stage == PowerMark::Stage::booting) {
      saved_joules_ -= (server.power.peak - server.power.idle) * length_s;
    }
  }
}

std::map<std::string, ScaleSetting> LiveSite::wanted_settings(const Decision& decision) {
  std::map<std::string, ScaleSetting> wanted;
  for (const auto& [name, tenant] : tenant_of_deployment_) {
    const auto setting = keepers_[tenant].want(decision.tenants[tenant], *parts_.journal);
    const auto deployment = snapshot_.workloads.find(name);
    if (deployment == snapshot_.workloads.end()) {
      continue;
    }
    if (std::string why = parts_.scale->why_hands_off(deployment->second); !why.empty()) {
      keepers_[tenant].set_reason(std::move(why));
    } else if (parts_.options->applies_scale && setting) {
      wanted[name] = *setting;
    }
  }
  return wanted;
}

void LiveSite::start_what_must_be_on() {
  const bool is_blind = std::ranges::any_of(keepers_, &TenantKeeper::has_been_blind_for_long);
  const std::vector<Server>& servers = plan_->site.servers;
  auto powered = std::ranges::count_if(servers_, &ServerObservation::stays_powered);
  const auto draining = parts_.power->draining_node();
  for (const auto& [name, node] : snapshot_.nodes) {
    const auto server = std::ranges::find(servers, name, &Server::name);
    const bool is_draining = draining == name;
    if (server == servers.end() || !may_switch_off(plan_->policy, *server)) {
      parts_.power->start(name, "the plan never switches it off");
    } else if (const std::string& why = server_statuses_[server - servers.begin()].why;
               is_draining && !why.empty()) {
      parts_.power->start(name, why);
    } else if (is_blind) {
      parts_.power->start(name, "no data");
    } else if (powered < plan_->site.min_servers &&
               (is_draining || parts_.power->can_start(name))) {
      parts_.power->start(name, "fewer than min_servers are on");
      ++powered;
    }
  }
}

// The controller knows nothing of other pods, nor of affinities and ports. So for a pod that the
// scheduler leaves waiting, each server that is off is tried once, one at a time.
void LiveSite::start_one_for_waiting_pods() {
  std::map<std::string, std::set<std::string>> tried;
  bool may_start =
      std::ranges::count(servers_, ServerState::booting, &ServerObservation::state) == 0;
  for (const ClusterPod* pod : snapshot_.unscheduled) {
    if (followers_.contains(pod->owner) || snapshot_.time - pod->created < scheduling_patience_s) {
      continue;
    }
    parts_.journal->warn(parts_.journal->self(), "PodsPending",
                         fmt::format("the pod {} has no place", pod->full_name()));
    std::set<std::string>& own = tried[pod->uid] = std::move(tried_for_pod_[pod->uid]);
    for (const Server& server : plan_->site.servers) {
      if (may_start && parts_.power->can_start(server.name) && own.insert(server.name).second) {
        parts_.power->start(server.name, fmt::format("the pod {} has no place", pod->full_name()));
        may_start = false;
      }
    }
  }
  tried_for_pod_ = std::move(tried);
}

void LiveSite::apply(const Decision& decision) {
  const std::map<std::string, ScaleSetting> wanted = wanted_settings(decision);
  power_reason_ = decision.power.reason;
  start_what_must_be_on();
  for (const ServerOrder& order : decision.power.orders) {
    const std::string& name = plan_->site.servers[order.server].name;
    if (order.action == ServerOrder::Action::start) {
      parts_.power->start(name, decision.power.reason);
    } else if (!parts_.power->draining_node()) {
      parts_.power->begin_drain(name);
    }
  }
  if (decision.power.orders.empty()) {
    start_one_for_waiting_pods();
  }
  has_applied_ = true;
  ReplicaCounts counts;
  for (const auto& [name, setting] : wanted) {
    if (setting.least == setting.most) {
      counts[name] = setting.least;
    }
  }
  parts_.scale->reconcile(snapshot_, wanted, parts_.power->go_on_draining(counts));
}

void LiveSite::let_go() {
  std::map<std::string, ScaleSetting> wanted;
  for (const auto& [name, tenant] : tenant_of_deployment_) {
    if (const auto setting = keepers_[tenant].parting_wish();
        setting && parts_.options->applies_scale) {
      wanted[name] = *setting;
    }
  }
  read_cluster(false);
  if (const auto node = parts_.power->draining_node()) {
    parts_.power->start(*node, "edgewise is stopping");
  }
  if (has_applied_) {
    parts_.scale->reconcile(snapshot_, wanted, {});
  }
}

std::vector<TenantStatus> LiveSite::tenant_statuses() const {
  std::vector<TenantStatus> statuses;
  statuses.reserve(keepers_.size());
  for (const TenantKeeper& keeper : keepers_) {
    statuses.push_back(keeper.status());
  }
  return statuses;
}

void LiveSite::describe(Status& status) const {
  status.saved_joules = saved_joules_;
  if (plan_->expected_saving) {
    status.planned_saved_joules = *plan_->expected_saving * seconds_run_;
  }
  status.tenants = tenant_statuses();
  status.servers = server_statuses_;
  for (ServerStatus& server : status.servers) {
    if (server.state == "draining") {
      server.why = "it waits: " + parts_.power->drain_waits_for();
    } else if (server.why.empty() && server.state == "on") {
      server.why = power_reason_;
    }
  }
}

}  // namespace edgewise
