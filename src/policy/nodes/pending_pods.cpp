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

// Leaves the node on if it then takes the pod.
bool try_node(const Fit& fit, std::size_t kind, std::size_t node,
              std::vector<ServerObservation>& nodes) {
  ServerObservation& tried = nodes[node];
  if (tried.takes_pods() || fit.kind(kind).is_open[node] == 0) {
    return false;
  }
  const ServerState state = std::exchange(tried.state, ServerState::on);
  const bool cordoned = std::exchange(tried.cordoned, false);
  if (std::ranges::count(fit.places(kind, nodes), node) > 0) {
    return true;
  }
  tried.state = state;
  tried.cordoned = cordoned;
  return false;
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

std::vector<PendingPods::Start> PendingPods::servers_to_start(
    const Workloads& workloads, std::span<const std::size_t> candidates) {
  const Fit& fit = workloads.fit();
  const Seconds now = workloads.now();
  std::vector<ServerObservation> nodes = workloads.nodes();
  for (ServerObservation& node : nodes) {
    node.state = node.state == ServerState::booting ? ServerState::on : node.state;
  }

  std::vector<Start> starts;
  std::map<std::uint64_t, Offers> earlier = std::exchange(offers_, {});
  std::set<std::size_t> hopeless_kinds;
  for (const std::size_t index : workloads.waiting()) {
    const PodObservation& pod = workloads.pod(index);
    const auto known = earlier.find(pod.id);
    Offers offers = known == earlier.end() ? Offers() : std::move(known->second);
    if (offers.empty() && hopeless_kinds.contains(pod.kind)) {
      continue;
    }
    std::vector<std::size_t> places = fit.places(pod.kind, nodes);
    // An offer lapses if its room is taken first. A refusal lasts.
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
    for (auto node = candidates.begin(); places.empty() && node != candidates.end(); ++node) {
      if (!is_refused(offers, *node, now) && try_node(fit, pod.kind, *node, nodes)) {
        places = {*node};
        starts.push_back({*node, fmt::format("the pod {} has no place", pod.name)});
      }
    }
    if (!places.empty()) {
      fit.place(pod.kind, nodes[places.front()]);
    } else if (offers.empty()) {
      hopeless_kinds.insert(pod.kind);
    }
    if (!offers.empty()) {
      offers_[pod.id] = std::move(offers);
    }
  }
  return starts;
}

}  // namespace edgewise
