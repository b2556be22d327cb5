#include "cluster/kubernetes/wake_test_record.h"

#include <algorithm>
#include <cmath>

#include "io/json_text.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr int wake_test_version = 1;

}  // namespace

bool is_vouched_for(const ClusterNode& node) {
  return node.wake_test == "passed";
}

WakeTest wake_test_of(const ClusterNode& node) try {
  if (node.wake_test.empty()) {
    return {};
  }
  if (is_vouched_for(node)) {
    return {WakeTest::Result::passed};
  }
  const Json json = parse_json(node.wake_test);
  integer_at(json, "version", 1, wake_test_version);
  WakeTest wake{static_cast<WakeTest::Result>(choice_at(json, "result", wake_result_names()))};
  if (!part_of(json, "boot_s").is_null()) {
    wake.boot_s = std::min(day_s, number_at(json, "boot_s", 0, never));
  }
  return wake;
} catch (const ValueError&) {
  return {WakeTest::Result::failed};
}

Json wake_test_record(const WakeTest& wake) {
  if (wake.result == WakeTest::Result::untested) {
    return {};
  }
  Json json = {{"version", wake_test_version},
               {"result", wake_result_names()[static_cast<std::size_t>(wake.result)]}};
  if (wake.boot_s) {
    json["boot_s"] = std::lround(*wake.boot_s);
  }
  return json.dump();
}

}  // namespace edgewise
