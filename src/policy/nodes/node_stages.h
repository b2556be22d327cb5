#pragma once

#include "model/site.h"
#include "policy/control_options.h"
#include "policy/nodes/node_orders.h"

namespace edgewise {

// Takes a node through off and booting, and back into use whenever something goes wrong. It keeps
// nothing of its own: all that it knows of a node is in that node's mark.
class NodeStages {
 public:
  NodeStages(const Site& site, const ControlOptions& options, NodeOrders& orders, Seconds now)
      : site_(&site), options_(&options), orders_(&orders), now_(now) {}

  // Acts on what the node and its hook have done since the last step.
  void follow(std::size_t node);

  bool is_draining(std::size_t node) const;
  bool is_drained(std::size_t node) const;
  // From off, or drained. While a pod waits for it, the pause after a failure does not grow.
  bool can_start(std::size_t node, bool pod_waits = false) const;
  // It was told to stop so lately that it may take no notice of a start.
  bool may_be_shutting_down(const PowerMark& mark, Seconds time) const;

  // Starts the node, or calls off its drain. Returns whether there was anything to do.
  bool start(std::size_t node, std::string_view why, bool pod_waits);
  // For a node that is empty. If its power is to be left on, it only stays cordoned.
  void stop(std::size_t node);

 private:
  Seconds boot_s(std::size_t node) const;
  Seconds soon() const;
  PowerMark& boot(std::size_t node, std::string_view why);  // gives the mark that is ordered
  void put_back_to_work(std::size_t node);
  bool follow_hook(std::size_t node);
  void follow_drain(std::size_t node);
  void follow_stop(std::size_t node);
  void follow_boot(std::size_t node);
  void follow_use(std::size_t node);
  bool may_have_missed_its_start(const NodeObservation& seen) const;

  const Site* site_;
  const ControlOptions* options_;
  NodeOrders* orders_;
  Seconds now_;
};

}  // namespace edgewise
