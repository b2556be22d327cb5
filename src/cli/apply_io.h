#pragma once

#include "cli/flags/live_flags.h"
#include "live/apply/apply.h"

namespace edgewise {

// The flags that `apply` and `rollback` share.
struct ApplyFlags {
  LiveFlags live;
  bool is_dry_run = false;
  bool is_confirmed = false;

  void add_to(std::vector<Flag>& flags);
};

// Shows the changes, asks, makes them and prints the outcome. With a `handover`, it borrows the
// controller's Lease.
ExitStatus apply_and_tell(const CommonOptions& common, const ApplyFlags& flags,
                          const StandalonePlan& plan, const ClusterAccess& access,
                          LiveOptions options, Handover* handover);

}  // namespace edgewise
