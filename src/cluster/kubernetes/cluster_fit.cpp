#include "cluster/kubernetes/cluster_fit.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace edgewise {
namespace {

// By the pod's node selector and required node affinity.
bool is_selected(const ClusterPod& pod, const ClusterNode& node) {
  const Json& affinity = part_of(pod.rules, "nodeAffinity");
  return has_labels(part_of(pod.rules, "nodeSelector"), node.labels) &&
         (affinity.is_null() || selects_node(affinity, node.name, node.labels));
}

bool tolerates_taints(const ClusterPod& pod, const ClusterNode& node) {
  return std::ranges::all_of(node.taints, [&](const Json& taint) {
    return tolerates(part_of(pod.rules, "tolerations"), taint);
  });
}

// A term's matchLabelKeys and mismatchLabelKeys stand for the values that its own pod has.
bool selects_pod(const Json& term, const ClusterPod& own, const ClusterPod& other) {
  const auto all_compare = [&](const char* list, bool are_equal) {
    return std::ranges::all_of(part_of(term, list), [&](const Json& key) {
      const std::string name = text_of(key, {});
      const Json& value = part_of(own.labels, name.c_str());
      return value.is_null() || (value == part_of(other.labels, name.c_str())) == are_equal;
    });
  };
  return selects(part_of(term, "labelSelector"), other.labels) &&
         all_compare("matchLabelKeys", true) && all_compare("mismatchLabelKeys", false);
}

bool affinity_selects(const Json& term, const ClusterPod& own, const ClusterPod& other) {
  const Json& listed = part_of(term, "namespaces");
  const Json& selector = part_of(term, "namespaceSelector");
  const std::string& space = other.kubernetes_namespace;
  if (listed.empty() && selector.is_null()) {
    return space == own.kubernetes_namespace && selects_pod(term, own, other);
  }
  // Namespaces' labels are not known, so a rule on them is taken to cover all.
  const bool covers = std::ranges::find(listed, Json(space)) != listed.end() ||
                      (!selector.is_null() && !own.unmodelled_rule.empty()) ||
                      selects(selector, {{"kubernetes.io/metadata.name", space}});
  return covers && selects_pod(term, own, other);
}

bool share_a_host_port(const ClusterPod& left, const ClusterPod& right) {
  for (const Json& one : part_of(left.rules, "hostPorts")) {
    for (const Json& other : part_of(right.rules, "hostPorts")) {
      if (one["port"] == other["port"] && one["protocol"] == other["protocol"] &&
          (one["address"] == "" || other["address"] == "" || one["address"] == other["address"])) {
        return true;
      }
    }
  }
  return false;
}

// Puts each kind's rules in the form that `Fit` takes.
class RuleCompiler {
 public:
  RuleCompiler(const Views<ClusterNode>& nodes, const Views<ClusterPod>& examples,
               const Views<ClusterVolume>& volumes)
      : nodes_(&nodes), examples_(&examples) {
    for (const ClusterVolume* volume : volumes) {
      volumes_[volume->claim] = volume;
    }
    std::vector<const std::string*> names;
    for (const ClusterNode* node : nodes) {
      names.push_back(&node->name);
    }
    const std::string everywhere;
    topologies_ = {topology_of(hostname_key, names),
                   topology_of("", std::vector(nodes.size(), &everywhere))};
  }

  Fit compile() && {
    std::vector<PodKind> kinds;
    kinds.reserve(examples_->size());
    for (const ClusterPod* pod : *examples_) {
      kinds.push_back(kind_of(*pod));
    }
    std::vector<Resources> capacities(nodes_->size());
    std::ranges::transform(*nodes_, capacities.begin(), &ClusterNode::allocatable);
    return {std::move(capacities), std::move(topologies_), std::move(kinds)};
  }

 private:
  // The first two topologies.
  static constexpr std::size_t each_node = 0;
  static constexpr std::size_t whole_cluster = 1;

  std::size_t add_topology(const std::string& key,
                           const std::function<bool(const ClusterNode&)>& counts) {
    std::vector<const std::string*> values;
    for (const ClusterNode* node : *nodes_) {
      const Json& value = part_of(node->labels, key.c_str());
      values.push_back(value.is_string() && counts(*node) ? value.get_ptr<const std::string*>()
                                                          : nullptr);
    }
    topologies_.push_back(topology_of(key, values));
    return topologies_.size() - 1;
  }

  std::size_t topology_for(const Json& term) {
    const std::string key = text_of(term, {"topologyKey"});
    if (!by_key_.contains(key)) {
      by_key_[key] = add_topology(key, [](const ClusterNode& /*node*/) { return true; });
    }
    return by_key_[key];
  }

  std::vector<std::size_t> kinds_where(const std::function<bool(const ClusterPod&)>& test) const {
    std::vector<std::size_t> kinds;
    for (std::size_t kind = 0; kind < examples_->size(); ++kind) {
      if (test(*(*examples_)[kind])) {
        kinds.push_back(kind);
      }
    }
    return kinds;
  }

  const ClusterVolume* volume_of(const std::string& claim) const {
    const auto found = volumes_.find(claim);
    return found == volumes_.end() ? nullptr : found->second;
  }

  // A claim that is bound to no volume yet could be anywhere.
  bool is_open(const ClusterPod& pod, const ClusterNode& node) const {
    const bool is_cordoned = node.is_cordoned && !node.is_cordoned_by_edgewise;
    return is_selected(pod, node) && tolerates_taints(pod, node) &&
           (!is_cordoned || tolerates_a_cordon(part_of(pod.rules, "tolerations"))) &&
           std::ranges::all_of(pod.claims, [&](const std::string& claim) {
             return volume_of(claim) == nullptr || can_reach(node, *volume_of(claim));
           });
  }

  void add_exclusions(const ClusterPod& pod, PodKind& kind) {
    for (const Json& term : part_of(pod.rules, "podAntiAffinity")) {
      kind.anti_affinity.push_back({topology_for(term), kinds_where([&](const ClusterPod& other) {
                                      return affinity_selects(term, pod, other);
                                    })});
    }
    if (pod.rules.contains("hostPorts")) {
      kind.anti_affinity.push_back({each_node, kinds_where([&](const ClusterPod& other) {
                                      return share_a_host_port(pod, other);
                                    })});
    }
    for (const std::string& claim : pod.claims) {
      if (volume_of(claim) != nullptr && volume_of(claim)->is_for_one_pod) {
        kind.anti_affinity.push_back({whole_cluster, kinds_where([&](const ClusterPod& other) {
                                        return std::ranges::count(other.claims, claim) > 0;
                                      })});
      }
    }
  }

  // The scheduler counts a pod for an affinity term only if that pod matches all the terms.
  void add_affinity(const ClusterPod& pod, PodKind& kind) {
    const Json& terms = part_of(pod.rules, "podAffinity");
    for (const Json& term : terms) {
      kind.affinity.push_back({topology_for(term), kinds_where([&](const ClusterPod& other) {
                                 return std::ranges::all_of(terms, [&](const Json& each) {
                                   return affinity_selects(each, pod, other);
                                 });
                               })});
    }
  }

  SpreadRule spread_rule(const ClusterPod& pod, const Json& constraint) {
    const bool honors_taints = part_of(constraint, "nodeTaintsPolicy") == "Honor";
    const bool honors_affinity = part_of(constraint, "nodeAffinityPolicy") != "Ignore";
    const auto node_counts = [&](const ClusterNode& node) {
      const auto has_its_key = [&](const Json& each) {
        return node.labels.contains(text_of(each, {"topologyKey"}));
      };
      return std::ranges::all_of(pod.rules["spread"], has_its_key) &&
             (!honors_affinity || is_selected(pod, node)) &&
             (!honors_taints || tolerates_taints(pod, node));
    };
    // The scheduler counts no pod for a selector that is empty.
    const Json& selector = part_of(constraint, "labelSelector");
    const bool is_empty =
        part_of(selector, "matchLabels").empty() && part_of(selector, "matchExpressions").empty() &&
        std::ranges::none_of(part_of(constraint, "matchLabelKeys"), [&](const Json& key) {
          return pod.labels.contains(text_of(key, {}));
        });
    const auto pod_counts = [&](const ClusterPod& other) {
      return !is_empty && other.kubernetes_namespace == pod.kubernetes_namespace &&
             !other.is_ending && selects_pod(constraint, pod, other);
    };
    const auto whole_number = [&](const char* key) {
      return part_of(constraint, key).is_number_integer() ? std::max(1, constraint[key].get<int>())
                                                          : 1;
    };
    return {.pods = {add_topology(text_of(constraint, {"topologyKey"}), node_counts),
                     kinds_where(pod_counts)},
            .max_skew = whole_number("maxSkew"),
            .min_domains = whole_number("minDomains"),
            .honors_taints = honors_taints};
  }

  // A pod that never moves is placed nowhere, but its rules still keep others away.
  PodKind kind_of(const ClusterPod& pod) {
    PodKind kind{.requests = pod.requests, .is_open = std::vector<std::uint8_t>(nodes_->size())};
    add_exclusions(pod, kind);
    if (pod.is_per_node || pod.is_ending) {
      return kind;
    }
    std::ranges::transform(*nodes_, kind.is_open.begin(),
                           [&](const ClusterNode* node) { return is_open(pod, *node) ? 1 : 0; });
    add_affinity(pod, kind);
    for (const Json& constraint : part_of(pod.rules, "spread")) {
      kind.spread.push_back(spread_rule(pod, constraint));
    }
    return kind;
  }

  const Views<ClusterNode>* nodes_;
  const Views<ClusterPod>* examples_;
  std::map<std::string, const ClusterVolume*> volumes_;  // by claim
  std::vector<Topology> topologies_;
  std::map<std::string, std::size_t> by_key_;
};

}  // namespace

bool can_reach(const ClusterNode& node, const ClusterVolume& volume) {
  return std::ranges::all_of(volume.node_selectors, [&](const Json& selector) {
    return selects_node(selector, node.name, node.labels);
  });
}

ClusterFit::ClusterFit(const Views<ClusterNode>& nodes, const Views<ClusterPod>& pods,
                       const Views<ClusterVolume>& volumes) {
  std::map<std::tuple<std::size_t, Millicores, Bytes, std::string_view>, std::size_t> known;
  for (const ClusterPod* pod : pods) {
    const auto [kind, is_new] = known.try_emplace(
        {pod->rules_hash, pod->requests.cpu, pod->requests.memory, pod->owner}, known.size());
    kinds_[pod] = kind->second;
    if (is_new) {
      examples_.push_back(pod);
    }
  }
  fit_.emplace(RuleCompiler(nodes, examples_, volumes).compile());
  for (const ClusterNode* node : nodes) {
    nodes_[node->name] = states_.size();
    ServerObservation& state = states_.emplace_back();
    state.state =
        node->is_ready && !node->is_cordoned_by_edgewise ? ServerState::on : ServerState::off;
    state.pods.resize(examples_.size());
  }
  for (const ClusterPod* pod : pods) {
    if (const auto node = nodes_.find(pod->node); node != nodes_.end()) {
      fit_->place(kind_of(*pod), states_[node->second]);
    }
  }
}

}  // namespace edgewise
