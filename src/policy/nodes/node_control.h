#pragma once

#include <memory>

#include "policy/drain/drain_check.h"
#include "policy/method.h"
#include "policy/nodes/calendar_floor.h"
#include "policy/nodes/lingering_pods.h"
#include "policy/nodes/node_stages.h"
#include "policy/nodes/pending_pods.h"
#include "policy/nodes/power_cycles.h"
#include "policy/nodes/wake_tests.h"

namespace edgewise {

// The node scaler, and the rules that make its advice safe. A step has two halves, as the tenants'
// orders depend on the servers, and a drain on those orders.
class NodeControl {
 public:
  // What the state of the tenants allows to be done with servers.
  struct Conditions {
    std::string why_none_may_go_off;  // empty if they may
    bool is_in_doubt = false;         // for the moment, so a drain only pauses
    bool is_blind = false;            // every server is to be started
  };

  // Throws ValueError on a method, settings or state that it does not know.
  NodeControl(const Site& site, const Choice& power, const ControlOptions& options,
              const Json& scaler_state, const Json& state);

  // Moves each node on through its stages, and returns the servers as the methods are to see them.
  std::span<const ServerObservation> observe(const Observation& observation,
                                             const Conditions& conditions, Seconds now,
                                             Decision& decision);
  // Starts and drains the servers that the node scaler has chosen, where that is safe.
  // `observation` is the one that the methods see.
  void decide(const Observation& observation, Decision& decision);
  // Calls off a drain, takes its extra pods away, and uncordons the nodes that are only drained.
  void let_go(const Observation& observation, Seconds now, Decision& decision);

  Json scaler_state() const { return scaler_->state(); }
  Json state() const;

 private:
  // A server that was spare and could not be drained. It is looked at again until it can be.
  struct Blocked {
    Obstacle obstacle;
    Seconds checked = 0;
  };

  void begin_step(const Observation& observation, Seconds now, Decision& decision);
  bool may_switch_off(std::size_t node) const;
  std::string_view why_it_is_unusable(std::size_t node) const;
  std::string_view why_it_stays_on(std::size_t node) const;
  ServerReport view_node(std::size_t node);
  void report_problems(std::size_t node, std::vector<Notice>& problems) const;

  void take_orders(const Observation& observation, const Decision& decision);
  PowerAdvice ask_scaler(const Observation& observation, const Decision& decision);
  const Workloads& workloads();
  std::vector<std::size_t> startable_servers(bool pod_waits) const;
  void start(std::size_t node, std::string_view why, Decision& decision, bool pod_waits = false);
  void start_what_must_be_on(Decision& decision);
  void start_for_wake_tests(Decision& decision);
  void start_for_pending_pods(Decision& decision);
  Obstacle look_for_obstacle(std::size_t server);  // and remembers it
  void begin_drain(std::size_t server, Decision& decision);
  bool go_on_making_room(std::size_t node, Decision& decision);
  void go_on_draining(std::size_t node, Decision& decision);
  void end_extra_pods(std::size_t node, Decision& decision);
  void look_again_at_blocked();
  void explain(Decision& decision) const;

  const Site* site_;
  ControlOptions options_;
  bool has_node_scaler_;
  std::unique_ptr<NodeScaler> scaler_;
  PowerCycles cycles_;
  PendingPods pending_;
  LingeringPods lingering_;
  CalendarFloor calendar_;
  std::map<std::size_t, Blocked> blocked_;

  // These are of the present step.
  Seconds now_ = 0;
  Conditions conditions_;
  std::optional<NodeOrders> orders_;
  std::optional<NodeStages> stages_;
  std::optional<WakeTests> wake_tests_;
  std::vector<ServerObservation> view_;  // of every node
  PodSource* pods_ = nullptr;
  Workloads::Tenants tenants_;
  std::optional<Workloads> workloads_;
  std::map<std::size_t, std::string> waits_;  // what each draining node waits for
};

}  // namespace edgewise
