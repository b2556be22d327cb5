#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/site.h"
#include "survey/update/server_merge.h"

namespace edgewise {

// What the merges of tenants and of `other_pods` work from.
struct WorkloadFacts {
  const Site* site = nullptr;  // as the file has it
  const SiteItems* mine = nullptr;
  const SiteItems* fresh = nullptr;
  const SiteDraft* draft = nullptr;
  const MergedServers* servers = nullptr;
  std::set<std::string> in_cluster;  // the ids of its workloads, surveyed or not
  bool has_record = false;
};

std::string id_of(const Tenant& tenant);

// Each gives the file's list, in its order and with what is new at the end.
std::vector<SiteItem> merge_tenants(const WorkloadFacts& facts, InitRecord& record, UpdateLog& log);
std::vector<SiteItem> merge_other_pods(const WorkloadFacts& facts, InitRecord& record,
                                       UpdateLog& log);

}  // namespace edgewise
