#include "survey/names_and_priorities.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace edgewise {

void give_names(std::vector<FoundTenant>& tenants, std::vector<OtherWorkload>& others,
                const KnownSite& known) {
  constexpr std::size_t longest_name = 63;
  std::set<std::string> taken = known.other_names;
  for (const auto& [id, tenant] : known.tenants) {
    taken.insert(tenant.name);
  }
  const auto take = [&](const std::string& space, const std::string& own, bool is_shared) {
    const std::string whole = is_shared ? space + '.' + own : own;
    std::string name = whole.substr(0, longest_name);
    for (int number = 2; !taken.insert(name).second; ++number) {
      const std::string suffix = fmt::format("_{}", number);
      name = whole.substr(0, longest_name - suffix.size()) + suffix;
    }
    return name;
  };
  for (FoundTenant& tenant : tenants) {
    const SurveyedWorkload& workload = *tenant.workload;
    const bool is_shared = std::ranges::count(tenants, workload.name, [](const FoundTenant& other) {
                             return other.workload->name;
                           }) > 1;
    tenant.name = tenant.known ? tenant.known->name
                               : take(workload.kubernetes_namespace, workload.name,
                                      is_shared || taken.contains(workload.name));
  }
  for (OtherWorkload& other : others) {
    other.name = known.others.contains(other.id) ? known.others.at(other.id)
                                                 : take(other.pod->kubernetes_namespace, other.name,
                                                        taken.contains(other.name));
  }
}

void rank_by_priority_class(std::vector<FoundTenant>& tenants) {
  std::set<int, std::greater<>> values;
  for (const FoundTenant& tenant : tenants) {
    values.insert(tenant.workload->new_pod.priority);
  }
  for (FoundTenant& tenant : tenants) {
    if (values.size() > 1) {
      tenant.priority = 1 + static_cast<int>(std::distance(
                                values.begin(), values.find(tenant.workload->new_pod.priority)));
    }
  }
}

}  // namespace edgewise
