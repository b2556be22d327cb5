#pragma once

#include "cluster/kubernetes/core_objects.h"
#include "model/power_mark.h"

namespace edgewise {

// A node's wake test, as its annotation stores it.

// A record that cannot be read may have told of a failure, and counts as one.
WakeTest wake_test_of(const ClusterNode& node);
Json wake_test_record(const WakeTest& wake);  // null for a node that is untested

// An operator may write the bare word `passed` in place of a record, and it then stays theirs.
bool is_vouched_for(const ClusterNode& node);

}  // namespace edgewise
