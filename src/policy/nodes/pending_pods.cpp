#include "policy/nodes/pending_pods.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "policy/control_options.h"

namespace edgewise {
namespace {

bool is_refused(const std::map<std::size_t, Seconds>& offers, std::size_t node, Seconds now) {
  const auto offer = offers.find(node);
  return offer != offers.end() && now - offer->second > scheduling_patience_s;
}

void open_node(ServerObservation& node) {
  node.state = ServerState::on;
  node.cordoned = false;
}

bool would_take(const Fit& fit, std::size_t kind, std::size_t node,
                std::vector<ServerObservation>& nodes) {
  if (nodes[node].takes_pods() || fit.kind(kind).is_open[node] == 0) {
    return false;
  }
  const ServerObservation before = nodes[node];
  open_node(nodes[node]);
  const bool takes_it = std::ranges::count(fit.places(kind, nodes), node) > 0;
  nodes[node] = before;
  return takes_it;
}

// Places it on the least allocated node, as the scheduler would. A tighter packing would promise
// room that the cluster does not have.
void place_pod(const Fit& fit, std::size_t kind, const std::vector<std::size_t>& places,
               std::vector<ServerObservation>& nodes) {
  const auto allocated = [&](std::size_t node) {
    return to_cores(nodes[node].reserved.cpu) /
           to_cores(std::max<Millicores>(1, fit.capacity(node).cpu));
  };
  if (!places.empty()) {
    fit.place(kind, nodes[std::ranges::min(places, {}, allocated)]);
  }
}

}  // namespace

PendingPods::PendingPods(const Json& state) {
  for (const Json& offer : state) {
    const auto node = static_cast<std::size_t>(integer_at(offer, "node", 0, 1'000'000));
    offers_[value_at(offer, "pod").get<std::uint64_t>()][node] =
        number_at(offer, "since", -never, never);
  }
}

Json PendingPods::state() const {
  Json state = Json::array();
  for (const auto& [pod, offers] : offers_) {
    for (const auto& [node, since] : offers) {
      state.push_back({{"pod", pod}, {"node", node}, {"since", since}});
    }
  }
  return state;
}

bool PendingPods::is_awaited(std::size_t server, Seconds now) const {
  return std::ranges::any_of(offers_, [&](const auto& own) {
    return own.second.contains(server) && !is_refused(own.second, server, now);
  });
}

// A node that fits a pod is expected to get it. If other pods fill the node first, that is
// forgotten. If the scheduler passes the node over, it counts as refused from then on.
std::vector<std::size_t> PendingPods::places_for(const Workloads& workloads,
                                                 const PodObservation& pod, Fit::States nodes) {
  const Seconds now = workloads.now();
  Offers& offers = offers_[pod.id];
  std::vector<std::size_t> places = workloads.fit().places(pod.kind, nodes);
  std::erase_if(offers, [&](const auto& offer) {
    return std::ranges::count(places, offer.first) == 0 &&
           now - offer.second <= scheduling_patience_s;
  });
  std::erase_if(places, [&](std::size_t node) { return is_refused(offers, node, now); });
  for (const std::size_t node : places) {
    if (workloads.nodes()[node].takes_pods()) {
      offers.try_emplace(node, now);
    }
  }
  return places;
}

std::optional<PendingPods::Start> PendingPods::first_start(
    const Workloads& workloads, std::vector<ServerObservation> nodes,
    std::span<const std::size_t> candidates) {
  const Fit& fit = workloads.fit();
  for (const std::size_t index : workloads.waiting_copies()) {
    const std::size_t kind = workloads.pod(index).kind;
    place_pod(fit, kind, fit.places(kind, nodes), nodes);
  }
  std::set<std::size_t> hopeless_kinds;
  for (const std::size_t index : workloads.waiting()) {
    const PodObservation& pod = workloads.pod(index);
    if (hopeless_kinds.contains(pod.kind)) {
      continue;
    }
    if (const std::vector<std::size_t> places = places_for(workloads, pod, nodes);
        !places.empty()) {
      place_pod(fit, pod.kind, places, nodes);
      continue;
    }
    for (const std::size_t node : candidates) {
      if (!is_refused(offers_[pod.id], node, workloads.now()) &&
          would_take(fit, pod.kind, node, nodes)) {
        return Start{node, fmt::format("the pod {} has no place", pod.name)};
      }
    }
    hopeless_kinds.insert(pod.kind);
  }
  return std::nullopt;
}

// After each start the pods are placed afresh, as the next step will place them.
std::vector<PendingPods::Start> PendingPods::servers_to_start(
    const Workloads& workloads, std::span<const std::size_t> candidates) {
  std::vector<ServerObservation> nodes = workloads.nodes();
  for (ServerObservation& node : nodes) {
    node.state = node.state == ServerState::booting ? ServerState::on : node.state;
  }
  std::vector<Start> starts;
  while (std::optional<Start> start = first_start(workloads, nodes, candidates)) {
    open_node(nodes[start->server]);
    starts.push_back(std::move(*start));
  }
  std::erase_if(offers_, [&](const auto& own) {
    return own.second.empty() || std::ranges::none_of(workloads.waiting(), [&](std::size_t index) {
             return workloads.pod(index).id == own.first;
           });
  });
  return starts;
}

}  // namespace edgewise
