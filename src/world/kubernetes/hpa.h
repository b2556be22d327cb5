#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "world/kubernetes/hpa_proposal.h"

namespace edgewise {

inline constexpr Seconds hpa_sync_period_s = 15;

// One HorizontalPodAutoscaler, as Kubernetes 1.34 runs it with its default flags. A change of spec
// keeps the history.
class Hpa {
 public:
  struct Outcome {
    std::optional<int> proposal;  // none if the metrics were skipped or failed
    int desired = 0;
  };

  Outcome reconcile(const HpaSpec& spec, const HpaReading& reading);

 private:
  // Whole microseconds, so that an age that equals a window compares exactly. It counts as
  // expired, because the real controller's periods run slightly long.
  using Microseconds = std::int64_t;

  struct Recommendation {
    Microseconds time;
    int replicas;
  };
  struct ScaleEvent {
    Microseconds time;
    int size;
    bool reusable;
  };
  struct Range {
    int lowest;
    int highest;
  };

  Range recommend(int proposal, int up_window_s, int down_window_s);
  int shape_without_behavior(int proposal, int current);
  int shape_with_behavior(const HpaBehavior& behavior, int proposal, int current);
  int furthest_allowed(const HpaRules& rules, int current, int direction) const;
  int size_of_recent(const std::vector<ScaleEvent>& events, int period_s) const;
  void store_event(std::vector<ScaleEvent>& events, const HpaRules& rules, int size) const;

  Microseconds now_ = 0;
  std::vector<Recommendation> recommendations_;
  std::vector<ScaleEvent> ups_;
  std::vector<ScaleEvent> downs_;
};

}  // namespace edgewise
