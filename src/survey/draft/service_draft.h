#pragma once

#include <optional>
#include <string>
#include <vector>

#include "survey/draft/tenant_drafts.h"

namespace edgewise {

inline constexpr Seconds assumed_cpu_per_request_s = 0.02;

// A tenant's `service`. What was not measured is at its cautious end, and marked as assumed.
DraftEntry service_entry(const FoundTenant& tenant, const PodSize& pod, Seconds slo_s,
                         std::vector<std::string>& warnings);

// Nothing if its service was not fitted to its latency, or it had no requests later.
std::optional<HeldOutCheck> held_out_check(const FoundTenant& tenant, Seconds slo_s);

}  // namespace edgewise
