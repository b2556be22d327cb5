#include "live/observe/site_accounts.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "live/act/power_annotation.h"
#include "model/errors.h"

namespace edgewise {
namespace {

// Nothing if it has pods and metrics-server gives none at all.
std::optional<double> busy_cores_on(const std::string& node, const SiteAccounts::Step& step) {
  const auto found = step.snapshot->nodes.find(node);
  if (found == step.snapshot->nodes.end() || found->second.pods.empty()) {
    return 0;
  }
  if (step.pod_cores->empty()) {
    return std::nullopt;
  }
  double cores = 0;
  for (const ClusterPod* pod : found->second.pods) {
    const auto use = step.pod_cores->find(pod->full_name());
    cores += use == step.pod_cores->end() ? 0 : use->second;
  }
  return cores;
}

// A CronJob's Jobs have its name and a number.
int pods_of(const OtherPods& other, const Snapshot& snapshot) {
  int pods = 0;
  for (const auto& [owner, workload] : snapshot.workloads) {
    std::string_view name = std::string_view(owner).substr(owner.rfind('/') + 1);
    if (!workload.pods.empty() && workload.pods.front()->owner_kind == "Job") {
      name = name.substr(0, name.rfind('-'));
    }
    pods += name == other.name ? static_cast<int>(workload.pods.size()) : 0;
  }
  return pods;
}

}  // namespace

SiteAccounts::SiteAccounts(const StandalonePlan& plan, const Json& state, bool sets_scale)
    : plan_(&plan),
      sets_scale_(sets_scale),
      energy_(plan, state),
      shadow_(plan, part_of(state, "shadow")) {}

Json SiteAccounts::state() const {
  Json state = energy_.state();
  state["shadow"] = shadow_.state();
  return state;
}

SiteAccounts::Meters SiteAccounts::read_meters(Seconds time, Sampler& sampler,
                                               Journal& journal) const {
  Meters watts(plan_->site.servers.size());
  if (plan_->site.power_query.empty()) {
    return watts;
  }
  std::string fault = "it gives no series that has a server's name as a label's value";
  try {
    watts = sampler.read_watts(plan_->site, plan_->history_start + time);
  } catch (const std::runtime_error& error) {
    fault = error.what();
  }
  if (std::ranges::none_of(watts, [](const auto& one) { return one.has_value(); })) {
    journal.warn(journal.self(), "NoMeter", "queries.power: " + fault);
  }
  return watts;
}

void SiteAccounts::count_energy(const Step& step, const Meters& watts, Journal& journal) {
  const std::vector<Server>& servers = plan_->site.servers;
  std::vector<EnergyTally::Reading> readings;
  readings.reserve(servers.size());
  for (std::size_t server = 0; server < servers.size(); ++server) {
    readings.push_back(
        {&step.observation->nodes[server],
         plan_->site.power_query.empty() ? std::nullopt : busy_cores_on(servers[server].name, step),
         watts[server]});
  }
  energy_.count(readings, step.time);
  for (std::size_t server = 0; server < servers.size(); ++server) {
    if (const std::string drift = energy_.drift_of(server); !drift.empty()) {
      journal.warn(subject_of_node(servers[server].name), "EnergyDrift", drift);
    }
  }
}

void SiteAccounts::replay_demand(const Step& step, Journal& journal) {
  LiveInterval interval;
  for (std::size_t tenant = 0; tenant < step.tenants.size(); ++tenant) {
    interval.tenants.push_back(
        step.tenants[tenant].interval_of(step.observation->tenants[tenant].sample));
  }
  for (const OtherPods& other : plan_->site.other_pods) {
    interval.other_pods.push_back(pods_of(other, *step.snapshot));
  }
  shadow_.add(std::move(interval), step.time);

  const std::optional<ShadowOutcome>& outcome = shadow_.latest();
  for (std::size_t tenant = 0; outcome && sets_scale_ && tenant < step.tenants.size(); ++tenant) {
    const bool is_as_planned = !step.observation->tenants[tenant].deployment.awaits_apply;
    if (is_as_planned && !outcome->drifts[tenant].empty()) {
      journal.warn(step.tenants[tenant].subject(), "LatencyDrift", outcome->drifts[tenant]);
    }
  }
}

void SiteAccounts::count(const Step& step, const Meters& watts, Journal& journal) {
  count_energy(step, watts, journal);
  try {
    replay_demand(step, journal);
  } catch (const std::exception& error) {
    // The site must be looked after all the same.
    journal.warn(journal.self(), "ReplayFailed", error.what());
  }
}

void SiteAccounts::describe(Status& status) const {
  status.energy = energy_.status();
  const std::optional<ShadowOutcome>& outcome = shadow_.latest();
  if (!outcome) {
    return;
  }
  status.would_save = shadow_.would_save();
  for (std::size_t server = 0; server < status.servers.size(); ++server) {
    status.servers[server].would_be_off = outcome->is_off[server];
  }
}

}  // namespace edgewise
