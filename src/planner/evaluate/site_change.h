#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "planner/replay/score.h"

namespace edgewise {

// A change to the site file, which only the operator can make.
struct SiteChange {
  std::string what;              // reads well after "With"
  std::vector<std::string> set;  // arguments of --set
  std::string drawback;          // what the operator gives up by it, in whole sentences
  // The site file only describes the cluster. These clauses say what must be done to make the new
  // description true, where applying the new plan does not do it.
  std::vector<std::string> in_cluster_first;
  bool is_combination = false;

  void needs_in_cluster(const std::string& step);  // once, however often it is asked
  void set_key(const Tenant& tenant, std::string_view key, std::string_view value);
  void set_max_replicas(const Tenant& tenant, int replicas);
  // Also sets the keys that must stay in step with it.
  void set_min_replicas(const Tenant& tenant, int replicas);
};

SiteChange all_together(const std::vector<SiteChange>& parts);

struct Result;

// With the figures that `plan` gives when it is run with the change.
struct PlannedChange {
  SiteChange change;
  Site site;                             // as changed
  Score score;                           // of the held-out window
  std::shared_ptr<const Result> result;  // which that is of, to tell why it missed
};

struct PlannedChanges {
  std::vector<PlannedChange> useful;  // the best first
  std::vector<PlannedChange> in_vain;
};

// "a", "a and b", or, past a few, only their number: "7 tenants".
std::string names_or_count(const std::vector<std::string>& names, std::string_view plural);

}  // namespace edgewise
