#pragma once

#include <set>
#include <string>
#include <vector>

#include "survey/update/init_record.h"

namespace edgewise {

// A value at a place such as tenants.shop.pod.memory. Null stands for none.
struct ValueChange {
  std::string place;
  Json before;
  Json after;
};

// What an update is asked to take, and what it has done so far.
struct UpdateLog {
  std::vector<std::string> taken;  // the places at which the operator's values give way
  std::vector<ValueChange> changes;
  std::vector<ValueChange> kept;  // the operator's value, and the fact that was not brought in
  std::vector<std::string> warnings;
  YamlComments comments;  // to write

  bool takes(const std::string& place) const;
  void add_item(const std::string& place, const SiteItem& item);
};

// Each set has keys or sections.
struct MergeRules {
  std::set<std::string> left;      // as the file has them, since nothing new is known
  std::set<std::string> exact;     // taken however little they differ
  std::set<std::string> measured;  // for `is_close`
};

// Three ways: a key of `item` takes its value from `fresh` if it is still as `written` has it.
// `place` is that of the item, and is empty at the top.
void merge_item(const std::string& place, SiteItem& item, const SiteItem& fresh, Written& written,
                const MergeRules& rules, UpdateLog& log);

}  // namespace edgewise
