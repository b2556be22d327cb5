#pragma once

#include "model/decision.h"

namespace edgewise {

// One step's orders for nodes, at most one for each. Once a node has an order, `mark` and
// `is_cordoned` answer as if that order had been carried out.
class NodeOrders {
 public:
  NodeOrders(std::span<const NodeObservation> nodes, std::vector<NodeOrder>& orders)
      : nodes_(nodes), orders_(&orders) {}

  const NodeObservation& seen(std::size_t node) const { return nodes_[node]; }
  bool has_order(std::size_t node) const { return find(node) != nullptr; }
  const PowerMark& mark(std::size_t node) const;
  bool is_cordoned(std::size_t node) const;

  // Keeps any hook and notice that the node already has. The mark's wake test follows from the
  // change of stage.
  NodeOrder& write(std::size_t node, PowerMark mark);
  // With a notice of what was done, or of what went wrong.
  NodeOrder& note(std::size_t node, PowerMark mark, std::string_view code, std::string message);
  NodeOrder& alarm(std::size_t node, PowerMark mark, std::string_view code, std::string message);
  // The node is left in that stage for a pause, which grows with each failure.
  NodeOrder& fail(std::size_t node, PowerMark::Stage stage, Seconds now, std::string_view code,
                  std::string_view why);

 private:
  NodeOrder* find(std::size_t node) const;

  std::span<const NodeObservation> nodes_;
  std::vector<NodeOrder>* orders_;
};

}  // namespace edgewise
