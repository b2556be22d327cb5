#include "planner/evaluate/site_change.h"

#include <fmt/format.h>

#include <algorithm>

namespace edgewise {

void SiteChange::needs_in_cluster(const std::string& step) {
  if (std::ranges::find(in_cluster_first, step) == in_cluster_first.end()) {
    in_cluster_first.push_back(step);
  }
}

void SiteChange::set_key(const Tenant& tenant, std::string_view key, std::string_view value) {
  set.push_back(fmt::format("tenants.{}.{}={}", tenant.name, key, value));
}

void SiteChange::set_max_replicas(const Tenant& tenant, int replicas) {
  set_key(tenant, "replicas.max", std::to_string(replicas));
  if (tenant.has_hpa()) {
    needs_in_cluster("raise maxReplicas in each such tenant's HPA");
  }
}

void SiteChange::set_min_replicas(const Tenant& tenant, int replicas) {
  set_key(tenant, "replicas.min", std::to_string(replicas));
  if (replicas > tenant.max_replicas) {
    set_max_replicas(tenant, replicas);
  }
  const auto* fixed = std::get_if<CurrentReplicas>(&tenant.current);
  if (fixed && fixed->replicas < replicas) {
    set_key(tenant, "current.replicas", std::to_string(replicas));
    needs_in_cluster("raise the replicas of each such tenant that has a fixed count");
  } else if (tenant.is_kept()) {
    needs_in_cluster("set the minimum of each such tenant that the plan does not scale");
  }
  // A plan changes the HPA's minimum from today's, and records that as the original. The model is
  // also checked with it.
  if (tenant.has_hpa() && !tenant.hpa_min_replicas) {
    set_key(tenant, "kubernetes.min_replicas", std::to_string(tenant.min_replicas));
  }
}

SiteChange all_together(const std::vector<SiteChange>& parts) {
  SiteChange whole{.is_combination = true};
  for (const SiteChange& part : parts) {
    whole.what += (whole.what.empty() ? "" : ", and ") + part.what;
    whole.drawback += (whole.drawback.empty() ? "" : " ") + part.drawback;
    whole.set.insert(whole.set.end(), part.set.begin(), part.set.end());
    for (const std::string& step : part.in_cluster_first) {
      whole.needs_in_cluster(step);
    }
  }
  return whole;
}

std::string names_or_count(const std::vector<std::string>& names, std::string_view plural) {
  constexpr std::size_t most_named = 4;
  if (names.size() > most_named) {
    return fmt::format("{} {}", names.size(), plural);
  }
  if (names.size() < 2) {
    return names.empty() ? "" : names.front();
  }
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace edgewise
