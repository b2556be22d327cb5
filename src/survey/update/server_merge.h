#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "survey/update/item_merge.h"

namespace edgewise {

// The file's server groups, brought up to date.
struct MergedServers {
  struct Group {
    SiteItem item;
    std::string found_as;    // the name of the surveyed group that it is like; empty if none
    std::string split_from;  // the group that had its nodes before
  };

  std::vector<Group> groups;
  bool is_tied_to_cluster = true;

  // Changes a surveyed workload's `servers` to the names that the file has.
  void rename_in(SiteItem& fresh, const SiteItem& mine) const;
  // An operator's own `servers` goes on meaning the same nodes when a group is split or gone.
  void follow_in(const std::string& place, SiteItem& item, UpdateLog& log) const;
};

struct ServerFacts {
  std::map<std::string, std::vector<std::string>> nodes_of_group;  // by the file's `name`, if any
  std::set<std::string> in_cluster;
  bool has_record = false;
  bool has_pod_metrics = false;
};

// A group keeps its name and its nodes. A node that has become unlike the rest of its group gets a
// copy of it, and a new one joins those that it is like.
MergedServers merge_servers(const std::vector<SiteItem>& mine, const std::vector<SiteItem>& fresh,
                            const ServerFacts& facts, InitRecord& record, UpdateLog& log);

}  // namespace edgewise
