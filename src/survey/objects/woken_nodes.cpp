#include "survey/objects/woken_nodes.h"

#include <algorithm>

#include "io/json_text.h"
#include "model/errors.h"

namespace edgewise {

WakeTest last_wake_test(const ClusterNode& node) try {
  // An operator vouches for a node with the bare word.
  if (node.wake_test.empty() || node.wake_test == "passed") {
    return {node.wake_test.empty() ? WakeTest::Result::untested : WakeTest::Result::passed};
  }
  const Json json = parse_json(node.wake_test);
  integer_at(json, "version", 1, 1);
  WakeTest test{static_cast<WakeTest::Result>(choice_at(json, "result", wake_result_names()))};
  if (!part_of(json, "boot_s").is_null()) {
    test.boot_s = std::min(day_s, number_at(json, "boot_s", 0, never));
  }
  return test;
} catch (const ValueError&) {
  return {WakeTest::Result::failed};
}

}  // namespace edgewise
