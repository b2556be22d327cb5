#include "policy/nodes/node_orders.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "policy/nodes/wake_tests.h"

namespace edgewise {

NodeOrder* NodeOrders::find(std::size_t node) const {
  const auto found = std::ranges::find(*orders_, node, &NodeOrder::node);
  return found == orders_->end() ? nullptr : &*found;
}

const PowerMark& NodeOrders::mark(std::size_t node) const {
  const NodeOrder* order = find(node);
  return order ? order->mark : nodes_[node].mark;
}

bool NodeOrders::is_cordoned(std::size_t node) const {
  return mark(node).keeps_cordoned() ||
         (nodes_[node].is_cordoned && !nodes_[node].mark.keeps_cordoned());
}

NodeOrder& NodeOrders::write(std::size_t node, PowerMark mark) {
  const PowerMark& before = this->mark(node);
  mark.wake = {wake_result_after(before, mark, nodes_[node]), before.wake.boot_s};
  NodeOrder& order = has_order(node) ? *find(node) : orders_->emplace_back();
  order.node = node;
  order.mark = std::move(mark);
  return order;
}

NodeOrder& NodeOrders::note(std::size_t node, PowerMark mark, std::string_view code,
                            std::string message) {
  NodeOrder& order = alarm(node, std::move(mark), code, std::move(message));
  order.notice->is_problem = false;
  return order;
}

NodeOrder& NodeOrders::alarm(std::size_t node, PowerMark mark, std::string_view code,
                             std::string message) {
  NodeOrder& order = write(node, std::move(mark));
  order.notice = {Notice::About::node, node, code, std::move(message)};
  return order;
}

NodeOrder& NodeOrders::fail(std::size_t node, PowerMark::Stage stage, Seconds now,
                            std::string_view code, std::string_view why) {
  PowerMark failed = mark(node).failed_into(stage, now);
  std::string message =
      fmt::format("{}; it is {} for {}", why,
                  failed.keeps_cordoned() ? "not tried again" : "uncordoned, and left on",
                  format_duration(std::round(failed.retry_at - now)));
  return alarm(node, std::move(failed), code, std::move(message));
}

}  // namespace edgewise
