#pragma once

#include "survey/update/init_record.h"

namespace edgewise {

// The record of an item that has none, as it is from release 0.1.0 or written by hand. A value is
// the operator's unless the file shows that `init` wrote it. A missing key was deleted, unless it
// is a rule of the cluster that a plan must obey.

Written presumed_for_group(const SiteItem& group, const SiteItem& fresh);
Written presumed_for_tenant(const SiteItem& tenant, const SiteItem& fresh);
Written presumed_for_other(const SiteItem& other, const SiteItem& fresh);

}  // namespace edgewise
