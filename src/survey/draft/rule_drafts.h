#pragma once

#include "survey/draft/tenant_drafts.h"

namespace edgewise {

// The entries of a tenant that say what its operator has allowed.

// `replicas`, `current`, `scale` and `replica_history`. `target_percent` is its HPA's CPU target as
// the replay counts it, if it has one.
void add_scaling_rules(const FoundTenant& tenant, std::optional<long> target_percent,
                       DraftItem& draft, std::vector<std::string>& warnings);

// Where its pods may run, and how they may be moved.
void add_placement_rules(const FoundTenant& tenant, const std::vector<NodeGroup>& groups,
                         DraftItem& draft);

DraftEntry replica_history_entry(const FoundTenant& tenant);

}  // namespace edgewise
