#pragma once

#include "model/decision.h"
#include "model/site.h"

namespace edgewise {

// A server is left off only if it is known to come back. The first time that it is switched off, it
// is started again at once, and so is one that has been off for a week. All that is known of that
// is in the nodes' marks.

inline constexpr Seconds longest_time_off_s = 7 * day_s;
inline constexpr Seconds time_for_patches_s = hour_s;

// What a node's next mark shows about it.
WakeTest::Result wake_result_after(const PowerMark& before, const PowerMark& after,
                                   const NodeObservation& seen);

// It has come back after a week, and its time for patches has not ended.
bool is_on_for_patches(const PowerMark& mark, Seconds now);

// The rules for one step.
class WakeTests {
 public:
  WakeTests(const Site& site, std::span<const NodeObservation> nodes, Seconds now);

  // Both are empty if there is no such reason.
  std::string_view why_it_stays_on(std::size_t server) const;
  std::string_view why_it_is_started(std::size_t server) const;

  void report_problems(std::size_t server, std::vector<Notice>& problems) const;

 private:
  const Site* site_;
  std::span<const NodeObservation> nodes_;
  bool is_test_under_way_ = false;
  bool is_failed_node_away_ = false;
  std::optional<std::size_t> on_for_patches_;
  std::optional<std::size_t> due_for_patches_;
};

}  // namespace edgewise
