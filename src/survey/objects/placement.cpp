#include "survey/objects/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/kubernetes/cluster_fit.h"
#include "cluster/kubernetes/keep_on.h"
#include "cluster/kubernetes/wake_test_record.h"

namespace edgewise {
namespace {

bool is_usable(const ClusterNode& node) {
  return (node.is_ready || node.is_cordoned_by_edgewise) && node.allocatable.cpu > 0 &&
         node.fault.empty();
}

// A Job's pod is there only for now.
bool is_there_to_stay(const ClusterPod& pod) {
  return !pod.node.empty() && !pod.runs_to_completion && !pod.is_ending;
}

// The pods that are there to stay, and a new one of each workload and CronJob.
Views<ClusterPod> pods_to_plan_for(const Inventory& inventory) {
  Views<ClusterPod> pods = inventory.snapshot.objects.pods;
  std::erase_if(pods, [](const ClusterPod* pod) { return !is_there_to_stay(*pod); });
  for (const SurveyedWorkload& workload : inventory.workloads) {
    pods.push_back(&workload.new_pod);
  }
  for (const SurveyedCronJob& cron_job : inventory.cron_jobs) {
    pods.push_back(&cron_job.new_pod);
  }
  return pods;
}

std::vector<const PodCount*> counts_of(const PodKind& kind) {
  std::vector<const PodCount*> counts = views_of(kind.anti_affinity);
  std::ranges::copy(views_of(kind.affinity), std::back_inserter(counts));
  for (const SpreadRule& rule : kind.spread) {
    counts.push_back(&rule.pods);
  }
  return counts;
}

class SitePlacer {
 public:
  SitePlacer(const Inventory& inventory, const std::vector<NamedWorkload>& tenants,
             const Views<ClusterPod>& others, std::vector<std::string>& warnings)
      : inventory_(&inventory),
        tenants_(&tenants),
        others_(&others),
        warnings_(&warnings),
        rules_(inventory.snapshot),
        cluster_(inventory.snapshot.objects.nodes, pods_to_plan_for(inventory),
                 inventory.snapshot.objects.volumes),
        all_on_(cluster_.states()) {
    for (const ClusterNode& node : inventory.nodes) {
      all_on_[nodes_.size()].state = is_usable(node) ? ServerState::on : ServerState::off;
      nodes_.push_back({&node, {}, rules_.reasons_for(inventory.snapshot.nodes.at(node.name))});
      if (wake_test_of(node).result == WakeTest::Result::failed) {
        nodes_.back().reasons_to_keep_on.insert("it failed its wake test");
      }
    }
    for (const NamedWorkload& tenant : tenants) {
      tenant_of_owner_[tenant.workload->full_name()] = &tenant;
    }
    without_tenants_ = without([](const NamedWorkload& /*tenant*/) { return true; });
  }

  Placement place() && {
    keep_on_for_other_rules();
    Placement placement;
    for (const NamedWorkload& tenant : *tenants_) {
      placement.tenants.push_back(place_tenant(tenant));
    }
    for (const ClusterPod* pod : *others_) {
      placement.others.push_back(place_other(*pod));
    }
    add_overhead(placement.tenants);
    std::ranges::copy_if(nodes_, std::back_inserter(placement.nodes),
                         [](const LoadedNode& loaded) { return is_usable(*loaded.node); });
    return placement;
  }

 private:
  const Fit& fit() const { return cluster_.fit(); }

  const NamedWorkload* tenant_of(const ClusterPod& pod) const {
    const auto found = tenant_of_owner_.find(pod.owner);
    return found == tenant_of_owner_.end() ? nullptr : found->second;
  }
  const NamedWorkload* tenant_of(std::size_t kind) const {
    return tenant_of(cluster_.example_of(kind));
  }

  bool is_among_others(const ClusterPod& pod) const {
    return std::ranges::find(*others_, pod.owner, &ClusterPod::owner) != others_->end();
  }

  void keep_on_for(const std::string& owner, const std::string& reason) {
    for (const ClusterPod& pod : inventory_->pods) {
      if (pod.owner == owner && !pod.is_per_node && is_there_to_stay(pod) &&
          inventory_->snapshot.nodes.contains(pod.node)) {
        nodes_[cluster_.index_of(pod.node)].reasons_to_keep_on.insert(reason);
      }
    }
  }

  // The replay has only tenants' pods, so another that shares a rule with one must stay where it
  // is.
  void keep_on_for_other_rules() {
    std::set<std::pair<std::string, std::string>> tied;
    for (std::size_t kind = 0; kind < cluster_.kinds(); ++kind) {
      for (const PodCount* count : counts_of(fit().kind(kind))) {
        for (const std::size_t other : count->kinds) {
          if (!tenant_of(kind) && tenant_of(other)) {
            tied.emplace(cluster_.example_of(kind).owner, tenant_of(other)->name);
          } else if (tenant_of(kind) && !tenant_of(other)) {
            tied.emplace(cluster_.example_of(other).owner, tenant_of(kind)->name);
          }
        }
      }
    }
    for (const auto& [owner, tenant] : tied) {
      keep_on_for(owner,
                  fmt::format("it runs {}, which is no tenant but shares a placement rule with {}",
                              owner, tenant));
    }
    for (const SurveyedWorkload& workload : inventory_->workloads) {
      if (!workload.why_budgets_block.empty()) {
        keep_on_for(workload.full_name(), workload.why_budgets_block);
      } else if (workload.quota_room == 0 && tenant_of(workload.new_pod) == nullptr) {
        keep_on_for(workload.full_name(),
                    fmt::format("a quota admits no replacement for {}", workload.full_name()));
      }
    }
  }

  TenantsByDomain tenants_in(const PodCount& count) const {
    std::set<std::string> names;
    for (const std::size_t kind : count.kinds) {
      if (const NamedWorkload* tenant = tenant_of(kind)) {
        names.insert(tenant->name);
      }
    }
    return {fit().topology(count).key, {names.begin(), names.end()}};
  }

  // A rule about pods that never move only limits where the tenant may run. The rules named here
  // are those that the replay cannot follow.
  std::string unmodelled_rule(const SurveyedWorkload& workload) const {
    const PodKind& kind = fit().kind(cluster_.kind_of(workload.new_pod));
    for (const PodCount& count : kind.affinity) {
      if (!tenants_in(count).tenants.empty()) {
        return "a required affinity to a tenant's pods";
      }
    }
    for (const SpreadRule& rule : kind.spread) {
      if (std::ranges::any_of(rule.pods.kinds, [&](std::size_t other) {
            return !tenant_of(other) && !cluster_.example_of(other).node.empty();
          })) {
        return "a hard spread that also counts pods of no tenant";
      }
    }
    return workload.new_pod.unmodelled_rule;
  }

  // Also without the pods of the other workloads that are replayed.
  ClusterFit::States without(const std::function<bool(const NamedWorkload&)>& leaves) const {
    ClusterFit::States states = all_on_;
    for (const ClusterPod& pod : inventory_->pods) {
      const bool is_gone = tenant_of(pod) ? leaves(*tenant_of(pod)) : is_among_others(pod);
      if (is_gone && is_there_to_stay(pod) && inventory_->snapshot.nodes.contains(pod.node)) {
        fit().remove(cluster_.kind_of(pod), states[cluster_.index_of(pod.node)]);
      }
    }
    return states;
  }

  // The nodes that would take the pod if no other pod reserved resources on them.
  std::set<std::string> nodes_open_to(std::size_t kind, ClusterFit::States states) const {
    for (ServerObservation& state : states) {
      state.reserved = {};
    }
    std::set<std::string> names;
    for (const std::size_t node : fit().places(kind, states)) {
      names.insert(nodes_[node].node->name);
    }
    return names;
  }

  bool has_place_for_one_more(std::size_t kind) const {
    ClusterFit::States states = all_on_;
    for (ServerObservation& state : states) {
      state.reserved.cpu = 0;
    }
    return !fit().places(kind, states).empty();
  }

  TopologySpread spread_of(const SpreadRule& rule, const std::set<std::string>& open) const {
    std::set<int> counted;
    std::set<int> usable;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (const int domain = fit().topology(rule.pods).domain_of[node];
          domain != Topology::no_domain) {
        counted.insert(domain);
        if (open.contains(nodes_[node].node->name)) {
          usable.insert(domain);
        }
      }
    }
    TopologySpread spread{tenants_in(rule.pods), rule.max_skew, rule.min_domains,
                          rule.honors_taints};
    if (const auto empty = static_cast<int>(counted.size() - usable.size()); !rule.honors_taints) {
      spread.empty_domains = empty;
    } else if (empty > 0) {
      spread.min_domains = std::max(rule.min_domains, static_cast<int>(counted.size()));
    }
    return spread;
  }

  void add_rules_between_pods(const PodKind& kind, TenantPlacement& placement) const {
    for (const PodCount& count : kind.anti_affinity) {
      // A rule with no topology key comes from a ReadWriteOncePod claim. The tenant's replica
      // bounds already cover that.
      if (TenantsByDomain rule = tenants_in(count);
          !rule.tenants.empty() && !rule.topology_key.empty()) {
        placement.anti_affinity.push_back(std::move(rule));
      }
    }
    for (const SpreadRule& rule : kind.spread) {
      if (TopologySpread spread = spread_of(rule, placement.nodes); !spread.pods.tenants.empty()) {
        placement.topology_spread.push_back(std::move(spread));
      }
    }
  }

  void choose_drain(const SurveyedWorkload& workload, const std::string& unmodelled,
                    TenantPlacement& placement) {
    const ClusterPod& pod = workload.new_pod;
    const std::string runs_once = workload.now->why_it_runs_once();
    for (const std::string& why :
         {rules_.why_it_is_never_evicted(pod), workload.why_budgets_block,
          unmodelled.empty() ? ""
                             : fmt::format("{} has a rule that is not modelled: {}",
                                           workload.full_name(), unmodelled),
          runs_once.empty() || pod.is_safe_to_evict
              ? ""
              : fmt::format("{} may not run twice: {}", workload.full_name(), runs_once)}) {
      if (!why.empty()) {
        placement.drain = Drain::forbidden;
        placement.why_no_surge = why;
        return;
      }
    }
    if (!workload.can_surge()) {
      placement.drain = pod.is_safe_to_evict ? Drain::interrupt : Drain::evict;
      placement.why_no_surge = "no extra pod can be started for a drain";
    }
  }

  TenantPlacement place_tenant(const NamedWorkload& tenant) {
    const SurveyedWorkload& workload = *tenant.workload;
    const std::size_t kind = cluster_.kind_of(workload.new_pod);
    const std::string unmodelled = unmodelled_rule(workload);
    TenantPlacement placement{.nodes = nodes_open_to(kind, without_tenants_),
                              .has_place_for_one_more = has_place_for_one_more(kind)};
    choose_drain(workload, unmodelled, placement);
    std::set<std::string> in_use;
    for (const ClusterPod* pod : workload.now->pods) {
      if (const auto node = inventory_->snapshot.nodes.find(pod->node);
          node != inventory_->snapshot.nodes.end() && is_usable(*node->second.object)) {
        in_use.insert(pod->node);
      }
    }
    const bool is_forbidden = placement.drain == Drain::forbidden;
    if (is_forbidden) {
      keep_on_unless_held_already(workload, placement.why_no_surge);
    } else if (placement.drain == Drain::evict && workload.now->pods.size() == 1) {
      keep_on_unless_held_already(workload,
                                  fmt::format("it runs the only pod of {}", workload.full_name()));
    }
    // The tenant is limited to its present nodes if its pods cannot move and it gets no new ones,
    // or if it is not known where new ones would go.
    const bool stays_put = !unmodelled.empty() || placement.nodes.empty() ||
                           (is_forbidden && (!workload.hpa || workload.now->has_unshared_volume ||
                                             (workload.now->deployment != nullptr &&
                                              !workload.now->deployment->new_pod.node.empty())));
    if (stays_put && !in_use.empty()) {
      placement.nodes = in_use;
    }
    if (unmodelled.empty()) {
      add_rules_between_pods(fit().kind(kind), placement);
    } else {
      warnings_->push_back(
          fmt::format("{}: {} is not modelled, so its pods are planned on the nodes that they have "
                      "now, which stay on",
                      tenant.name, unmodelled));
    }
    return placement;
  }

  // A drain waits for a Job's pod.
  OtherPlacement place_other(const ClusterPod& pod) const {
    OtherPlacement placement{&pod, nodes_open_to(cluster_.kind_of(pod), without_tenants_)};
    const auto workload =
        std::ranges::find(inventory_->workloads, pod.owner, &SurveyedWorkload::full_name);
    if (workload != inventory_->workloads.end() && workload->why_budgets_block.empty() &&
        rules_.why_it_is_never_evicted(pod).empty()) {
      placement.drain = pod.is_safe_to_evict ? Drain::interrupt : Drain::evict;
    }
    return placement;
  }

  void keep_on_unless_held_already(const SurveyedWorkload& workload, const std::string& reason) {
    if (rules_.why_it_holds_its_node(workload.new_pod).empty()) {
      keep_on_for(workload.full_name(), reason);
    }
  }

  // Only a Deployment's pods are taken to move. Another controller's may wait for things that are
  // not seen here.
  std::vector<Views<ClusterPod>> pods_of_no_tenant() {
    std::vector<Views<ClusterPod>> pods(nodes_.size());
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (const ClusterPod* pod : inventory_->snapshot.nodes.at(nodes_[node].node->name).pods) {
        // edgewise's own copies make do with the servers that are on.
        if (!is_there_to_stay(*pod) || tenant_of(*pod) || is_among_others(*pod) ||
            pod->is_controller) {
          continue;
        }
        pods[node].push_back(pod);
        if (!pod->is_per_node && pod->template_hash.empty() &&
            rules_.why_it_holds_its_node(*pod).empty()) {
          nodes_[node].reasons_to_keep_on.insert(
              fmt::format("it runs {}, of a {}", pod->full_name(), pod->owner_kind));
        }
      }
    }
    return pods;
  }

  // Moves the node's pods to the nodes that `takes` accepts. If a pod has no place there, nothing
  // moves and the node is kept on.
  std::optional<Fit::Moves> try_to_empty(std::size_t node, const Views<ClusterPod>& pods,
                                         ClusterFit::States& states,
                                         const std::function<bool(const LoadedNode&)>& takes) {
    std::vector<Fit::Leaver> leavers;
    for (std::size_t at = 0; at < pods.size(); ++at) {
      if (const ClusterPod& pod = *pods[at]; !pod.is_per_node) {
        leavers.push_back(
            {at, cluster_.kind_of(pod), inventory_->snapshot.workload_of(pod)->can_surge()});
      }
    }
    if (leavers.empty()) {
      return Fit::Moves();
    }
    ClusterFit::States after = states;
    for (std::size_t other = 0; other < nodes_.size(); ++other) {
      after[other].cordoned = !takes(nodes_[other]);
    }
    Fit::Moves moves = fit().empty_node(node, leavers, after);
    if (moves.stranded) {
      nodes_[node].reasons_to_keep_on.insert(
          fmt::format("it runs {}, which has no place on the other servers that stay on",
                      pods[*moves.stranded]->full_name()));
      return std::nullopt;
    }
    states = std::move(after);
    return moves;
  }

  void add_overhead(const std::vector<TenantPlacement>& placements) {
    const std::vector<Views<ClusterPod>> pods = pods_of_no_tenant();
    // A tenant that has other servers to go to makes way.
    ClusterFit::States states = without([&](const NamedWorkload& tenant) {
      const TenantPlacement& own = placements[&tenant - tenants_->data()];
      return own.drain != Drain::forbidden &&
             std::ranges::any_of(own.nodes, [&](const std::string& node) {
               return !nodes_[cluster_.index_of(node)].stays_on();
             });
    });
    const auto may_go_off = [&](std::size_t node) {
      return is_usable(*nodes_[node].node) && !nodes_[node].stays_on();
    };
    // Nodes whose pods fit nowhere else are found first. They stay on, and so can take the others'
    // pods.
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (may_go_off(node)) {
        ClusterFit::States scratch = states;
        try_to_empty(node, pods[node], scratch, [](const LoadedNode& /*other*/) { return true; });
      }
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (const ClusterPod* pod : pods[node]) {
        nodes_[node].overhead += pod->requests;
      }
      const auto moves = may_go_off(node)
                             ? try_to_empty(node, pods[node], states, &LoadedNode::stays_on)
                             : std::nullopt;
      if (!moves) {
        continue;
      }
      for (const auto& [pod, place] : moves->places) {
        nodes_[node].overhead -= pods[node][pod]->requests;
        nodes_[place].overhead += pods[node][pod]->requests;
      }
    }
  }

  const Inventory* inventory_;
  const std::vector<NamedWorkload>* tenants_;
  const Views<ClusterPod>* others_;
  std::vector<std::string>* warnings_;
  KeepOnRules rules_;
  ClusterFit cluster_;
  ClusterFit::States all_on_;
  ClusterFit::States without_tenants_;
  std::vector<LoadedNode> nodes_;  // all of the cluster's
  std::map<std::string, const NamedWorkload*> tenant_of_owner_;
};

}  // namespace

std::set<const ClusterPod*> without_any_node(const Inventory& inventory) {
  const ClusterObjects& objects = inventory.snapshot.objects;
  const ClusterFit cluster(objects.nodes, pods_to_plan_for(inventory), objects.volumes);
  std::set<const ClusterPod*> unschedulable;
  const auto add_if_so = [&](const ClusterPod& pod, const ClusterWorkload& now) {
    const PodKind& kind = cluster.fit().kind(cluster.kind_of(pod));
    if (std::ranges::none_of(inventory.nodes, [&](const ClusterNode& node) {
          return is_usable(node) && node.allocatable.holds(kind.requests) &&
                 (kind.is_open[cluster.index_of(node.name)] != 0 || now.pods_on(node.name) > 0);
        })) {
      unschedulable.insert(&pod);
    }
  };
  for (const SurveyedWorkload& workload : inventory.workloads) {
    add_if_so(workload.new_pod, *workload.now);
  }
  for (const SurveyedCronJob& cron_job : inventory.cron_jobs) {
    add_if_so(cron_job.new_pod, {});
  }
  return unschedulable;
}

Placement place_on_site(const Inventory& inventory, const std::vector<NamedWorkload>& tenants,
                        const Views<ClusterPod>& others, std::vector<std::string>& warnings) {
  for (const ClusterNode& node : inventory.nodes) {
    if (!is_usable(node) && node.fault.empty()) {
      warnings.push_back(fmt::format("the node {} is not ready, and is left out", node.name));
    }
  }
  return SitePlacer(inventory, tenants, others, warnings).place();
}

}  // namespace edgewise
