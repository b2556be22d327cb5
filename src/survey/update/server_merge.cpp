#include "survey/update/server_merge.h"

#include <fmt/format.h>

#include <algorithm>

#include "readers/site/server_fields.h"
#include "survey/update/closeness.h"
#include "survey/update/presumed_record.h"

namespace edgewise {
namespace {

using NodeList = std::vector<std::string>;

bool is_listed_in(const Json& list, const std::string& name) {
  return std::ranges::any_of(list, [&](const Json& item) { return item == name; });
}

std::string name_of_group(const SiteItem& group) {
  return group.name().empty() ? std::string(default_group_name) : group.name();
}

bool is_of_one_size(const SiteItem& one, const SiteItem& other) {
  return is_close("cpu", one.at("cpu"), other.at("cpu")) &&
         is_close("memory", one.at("memory"), other.at("memory"));
}

class ServerMerger {
 public:
  ServerMerger(const std::vector<SiteItem>& mine, const std::vector<SiteItem>& fresh,
               const ServerFacts& facts, const InitRecord& record, UpdateLog& log)
      : mine_(&mine), fresh_(&fresh), facts_(&facts), record_(&record), log_(&log) {
    for (const SiteItem& group : fresh) {
      for (const Json& node : group.at("nodes")) {
        found_in_[node.get<std::string>()] = &group;
      }
    }
    for (const SiteItem& group : mine) {
      names_.insert(name_of_group(group));
    }
  }

  MergedServers merge(std::vector<InitRecord::Group>& recorded) && {
    for (const SiteItem& group : *mine_) {
      merge_group(group);
    }
    std::ranges::move(split_off_, std::back_inserter(groups_));
    for (const SiteItem& found : *fresh_) {
      add_new_nodes(found);
    }
    MergedServers merged;
    std::set<std::string> now_recorded;
    for (Growing& group : groups_) {
      write_nodes(group);
      now_recorded.insert(group.recorded.nodes.begin(), group.recorded.nodes.end());
      recorded.push_back(group.recorded);
      merged.groups.push_back(
          {group.item, group.found ? group.found->name() : "", group.split_from});
    }
    // The nodes that the operator has deleted, or has put with others that they are not like.
    for (InitRecord::Group old : record_->groups) {
      std::erase_if(old.nodes, [&](const std::string& node) {
        return now_recorded.contains(node) || !facts_->in_cluster.contains(node);
      });
      recorded.push_back(std::move(old));
    }
    std::erase_if(recorded, [](const InitRecord::Group& group) { return group.nodes.empty(); });
    return merged;
  }

 private:
  struct Growing {
    SiteItem item;
    NodeList nodes;
    const SiteItem* found = nullptr;
    InitRecord::Group recorded;
    std::string split_from;
    bool is_new = false;
  };

  const SiteItem* found_for(const std::string& node) const {
    const auto found = found_in_.find(node);
    return found == found_in_.end() ? nullptr : found->second;
  }

  // A node that `init` never saw may be one that the operator means to buy.
  bool is_gone(const std::string& node) const {
    return !facts_->in_cluster.contains(node) &&
           (!facts_->has_record || record_->group_of(node) != nullptr);
  }

  // The name stays with the nodes that are as they were, or else with the most.
  const SiteItem* heir_of(const SiteItem& group, const NodeList& nodes) const {
    const auto rank = [&](const std::string& node) {
      const SiteItem* found = found_for(node);
      return std::tuple(found != nullptr, found && is_of_one_size(group, *found),
                        found && group.has("keep_on") == found->has("keep_on"),
                        std::ranges::count_if(nodes, [&](const std::string& other) {
                          return found_for(other) == found;
                        }));
    };
    return found_for(std::ranges::max(nodes, {}, rank));
  }

  MergeRules rules() const {
    MergeRules rules{.left = {"count"}};
    if (!facts_->has_pod_metrics) {
      rules.left.insert("overhead");
    }
    return rules;
  }

  void merge_group(const SiteItem& group) {
    const std::string place = "servers." + group.name();
    NodeList nodes = facts_->nodes_of_group.at(name_of_group(group));
    std::erase_if(nodes, [&](const std::string& node) { return is_gone(node); });
    if (nodes.empty()) {
      log_->changes.push_back({place, group.value, nullptr});
      return;
    }
    Growing own{.item = group, .found = heir_of(group, nodes)};
    if (own.found == nullptr) {
      own.nodes = nodes;
      groups_.push_back(std::move(own));
      return;
    }
    const InitRecord::Group* before = record_of_heir(nodes, own.found);
    own.recorded.written = before ? before->written : presumed_for_group(group, *own.found);
    std::map<const SiteItem*, NodeList> leaving;
    for (const std::string& node : nodes) {
      const SiteItem* found = found_for(node);
      if (found == own.found) {
        own.recorded.nodes.push_back(node);
      }
      const bool leaves =
          found != nullptr && found != own.found && record_->group_of(node) == before;
      (leaves ? leaving[found] : own.nodes).push_back(node);
    }
    for (const auto& [found, leavers] : leaving) {
      split_off(own, *found, leavers);
    }
    merge_item(place, own.item, *own.found, own.recorded.written, rules(), *log_);
    groups_.push_back(std::move(own));
  }

  const InitRecord::Group* record_of_heir(const NodeList& nodes, const SiteItem* heir) const {
    for (const std::string& node : nodes) {
      if (const auto* before = record_->group_of(node); before && found_for(node) == heir) {
        return before;
      }
    }
    return nullptr;
  }

  std::string new_name(const SiteItem& found) {
    for (std::size_t number = names_.size() + 1;; ++number) {
      std::string name = fmt::format("{}-{}", found.has("keep_on") ? "always-on" : "pool", number);
      if (names_.insert(name).second) {
        return name;
      }
    }
  }

  void split_off(const Growing& from, const SiteItem& found, const NodeList& nodes) {
    Growing copy{.nodes = nodes,
                 .found = &found,
                 .recorded = {nodes, from.recorded.written},
                 .split_from = name_of_group(from.item),
                 .is_new = true};
    copy.item.value = {{"name", ""}, {"nodes", nodes}};
    copy.item.value.update(from.item.value);
    copy.item.comments = from.item.comments;
    copy.item.set("name", new_name(found));
    copy.item.set("count", nullptr);
    // They are split off because these differ, whoever wrote them.
    UpdateLog unseen;
    if (!is_of_one_size(*from.found, found)) {
      unseen.taken = {"cpu", "memory"};
    }
    merge_item("", copy.item, found, copy.recorded.written, rules(), unseen);
    if (!unseen.taken.empty() && copy.item.at("power") == from.item.at("power")) {
      log_->warnings.push_back(
          fmt::format("{} changed in size, and kept the watts of {}; check servers.{}.power",
                      fmt::join(nodes, ", "), copy.split_from, copy.item.name()));
    }
    split_off_.push_back(std::move(copy));
  }

  void add_new_nodes(const SiteItem& found) {
    NodeList nodes = found.at("nodes").get<NodeList>();
    std::erase_if(nodes, [&](const std::string& node) {
      const bool was_deleted = record_->group_of(node) != nullptr && !log_->takes("servers");
      return was_deleted || std::ranges::any_of(groups_, [&](const Growing& group) {
               return std::ranges::count(group.nodes, node) > 0;
             });
    });
    if (nodes.empty()) {
      return;
    }
    auto host = std::ranges::max_element(groups_, {}, [&](const Growing& group) {
      return std::tuple(group.found == &found, !group.item.has("dedicated"),
                        !group.item.has("keep_on"), group.nodes.size());
    });
    if (host == groups_.end() || host->found != &found) {
      host = groups_.insert(groups_.end(), new_group(found));
    }
    host->nodes.insert(host->nodes.end(), nodes.begin(), nodes.end());
    host->recorded.nodes.insert(host->recorded.nodes.end(), nodes.begin(), nodes.end());
  }

  Growing new_group(const SiteItem& found) {
    Growing group{.item = found, .found = &found, .is_new = true};
    group.item.set("name", new_name(found));
    const auto lend_watts = [&](const SiteItem& other, const SiteItem& its_size) {
      if (group.item.is_blank("power") && !other.is_blank("power") &&
          is_of_one_size(its_size, found)) {
        group.item.set("power", other.at("power"));
        group.item.comments["power"] =
            fmt::format("{}as for {}, which is of this size", assumed_mark, name_of_group(other));
      }
    };
    for (const Growing& other : groups_) {
      lend_watts(other.item, other.found ? *other.found : other.item);
    }
    for (const SiteItem& other : *mine_) {
      lend_watts(other, other);
    }
    group.recorded.written = Written(group.item);
    return group;
  }

  void write_nodes(Growing& group) {
    const std::string place = "servers." + group.item.name();
    if (group.is_new) {
      group.item.set("nodes", group.nodes);
      log_->add_item(place, group.item);
      return;
    }
    const NodeList& before = facts_->nodes_of_group.at(name_of_group(group.item));
    if (before != group.nodes) {
      log_->changes.push_back({place + ".nodes", before, group.nodes});
      group.item.set("nodes", group.nodes);
      group.item.set("count", nullptr);
    }
  }

  const std::vector<SiteItem>* mine_;
  const std::vector<SiteItem>* fresh_;
  const ServerFacts* facts_;
  const InitRecord* record_;
  UpdateLog* log_;
  std::map<std::string, const SiteItem*> found_in_;  // by node
  std::set<std::string> names_;
  std::vector<Growing> groups_;
  std::vector<Growing> split_off_;
};

// A `count` whose numbered names are no nodes' may stand for any of them.
bool stands_for_unnamed_nodes(const SiteItem& group, const ServerFacts& facts) {
  return !group.has("nodes") && std::ranges::none_of(facts.nodes_of_group.at(name_of_group(group)),
                                                     [&](const std::string& node) {
                                                       return facts.in_cluster.contains(node);
                                                     });
}

}  // namespace

void MergedServers::rename_in(SiteItem& fresh, const SiteItem& mine) const {
  if (!fresh.has("servers")) {
    return;
  }
  std::vector<std::string> open;
  for (const Group& group : groups) {
    const std::string name = name_of_group(group.item);
    if (group.found_as.empty() ? !mine.has("servers") || is_listed_in(mine.at("servers"), name)
                               : is_listed_in(fresh.at("servers"), group.found_as)) {
      open.push_back(name);
    }
  }
  const Json& listed = mine.at("servers");
  const bool is_as_listed =
      listed.size() == open.size() && std::ranges::all_of(open, [&](const std::string& name) {
        return is_listed_in(listed, name);
      });
  if (is_as_listed || open.empty()) {
    fresh.set("servers", listed);
  } else {
    fresh.set("servers", open.size() == groups.size() ? Json() : Json(open));
  }
}

void MergedServers::follow_in(const std::string& place, SiteItem& item, UpdateLog& log) const {
  const Json before = item.at("servers");
  Json after = Json::array();
  for (const Json& name : before) {
    if (std::ranges::any_of(
            groups, [&](const Group& group) { return name == name_of_group(group.item); })) {
      after.push_back(name);
    }
  }
  for (const Group& group : groups) {
    if (is_listed_in(before, group.split_from) && !is_listed_in(before, group.item.name())) {
      after.push_back(group.item.name());
    }
  }
  if (before.is_array() && !after.empty() && after != before) {
    log.changes.push_back({place + ".servers", before, after});
    item.set("servers", after);
  }
}

MergedServers merge_servers(const std::vector<SiteItem>& mine, const std::vector<SiteItem>& fresh,
                            const ServerFacts& facts, InitRecord& record, UpdateLog& log) {
  const bool has_unnamed = std::ranges::any_of(
      mine, [&](const SiteItem& group) { return stands_for_unnamed_nodes(group, facts); });
  const bool has_recorded_nodes = std::ranges::any_of(facts.nodes_of_group, [&](const auto& group) {
    return record.group_of(group.second.front()) != nullptr;
  });
  if (has_unnamed && !has_recorded_nodes) {
    log.warnings.emplace_back(
        "`servers` is left as it is, because a group has a `count` and no `nodes`; name its nodes "
        "to have it updated");
    MergedServers unchanged{.is_tied_to_cluster = false};
    for (const SiteItem& group : mine) {
      unchanged.groups.push_back({group});
    }
    return unchanged;
  }
  std::vector<InitRecord::Group> recorded;
  MergedServers merged = ServerMerger(mine, fresh, facts, record, log).merge(recorded);
  record.groups = std::move(recorded);
  return merged;
}

}  // namespace edgewise
