#include "planner/evaluate/site_change.h"

#include <fmt/format.h>

namespace edgewise {

void SiteChange::set_key(const Tenant& tenant, std::string_view key, std::string_view value) {
  set.push_back(fmt::format("tenants.{}.{}={}", tenant.name, key, value));
}

void SiteChange::set_min_replicas(const Tenant& tenant, int replicas) {
  set_key(tenant, "replicas.min", std::to_string(replicas));
  if (replicas > tenant.max_replicas) {
    set_key(tenant, "replicas.max", std::to_string(replicas));
  }
  const auto* fixed = std::get_if<CurrentReplicas>(&tenant.current);
  if (fixed && fixed->replicas < replicas) {
    set_key(tenant, "current.replicas", std::to_string(replicas));
  }
  // The model must still be checked with the minimum under which production was observed.
  if (!fixed && !tenant.hpa_min_replicas && tenant.observed.can_check_a_replay()) {
    set_key(tenant, "kubernetes.min_replicas", std::to_string(tenant.min_replicas));
  }
}

SiteChange all_together(const std::vector<SiteChange>& parts) {
  SiteChange whole{.is_combination = true};
  for (const SiteChange& part : parts) {
    whole.what += (whole.what.empty() ? "" : ", and ") + part.what;
    whole.drawback += (whole.drawback.empty() ? "" : " ") + part.drawback;
    whole.set.insert(whole.set.end(), part.set.begin(), part.set.end());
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
