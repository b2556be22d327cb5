#pragma once

#include <cstdint>
#include <functional>

#include "cluster/kubernetes/kubeconfig.h"
#include "live/apply/step_runner.h"
#include "outputs/plan/plan_file.h"

namespace edgewise {

struct ApplyReport {
  enum class Outcome : std::uint8_t {
    nothing_to_do,
    shown,  // it was a dry run
    applied,
    refused,  // with nothing changed
    failed,   // and put back, but for what is `left`
  };

  Outcome outcome = Outcome::refused;
  std::vector<Step> steps;
  bool changes_the_running_plan = false;
  std::vector<std::string> problems;  // why it was refused, or failed
  std::vector<std::string> left;
  std::vector<std::string> warnings;
};

struct ApplyDialogue {
  std::function<void(const ApplyReport&)> show;  // once the server has accepted every step
  std::function<bool()> confirm;
  ProgressLine progress;
};

// Makes the plan the one that a controller runs. Each step throws std::runtime_error if it fails.
class Handover {
 public:
  virtual ~Handover() = default;

  virtual bool is_needed() const = 0;
  virtual void begin() = 0;     // before the first change
  virtual void finish() = 0;    // after the last, and before the Lease is given back
  virtual void call_off() = 0;  // once everything is put back
};

// Brings the cluster from the operator's settings, or an earlier plan's, to this plan's. It holds
// the Lease while it writes. Every write records what it replaces, so after a kill it can go on.
ApplyReport apply_plan(const StandalonePlan& plan, const ClusterAccess& access,
                       const LiveOptions& options, bool is_dry_run, const ApplyDialogue& dialogue,
                       Handover* handover = nullptr);

}  // namespace edgewise
