#include "readers/site/site_overrides.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "model/errors.h"
#include "model/names.h"
#include "readers/site/server_fields.h"

namespace edgewise {
namespace {

// A faulty one is reported where the group is read.
std::optional<std::size_t> valid_count(const YamlNode& count) try {
  const std::int64_t servers = parse_integer(count.text);
  return servers >= 1 && servers <= most_servers ? std::optional<std::size_t>(servers)
                                                 : std::nullopt;
} catch (const ValueError&) {
  return std::nullopt;
}

std::set<std::string> listed_nodes(const YamlNode& groups) {
  std::set<std::string> names;
  for (const YamlNode& group : groups.children) {
    if (const YamlNode* nodes = group.find("nodes")) {
      for (const YamlNode& node : nodes->children) {
        names.insert(node.text);
      }
    }
  }
  return names;
}

// Drops the last of the nodes, or adds some that are named after the group.
void resize_nodes(YamlNode& nodes, std::size_t count, std::string_view group,
                  std::set<std::string>& taken, std::vector<std::string>& warnings) {
  constexpr std::size_t longest_stem = 50;
  const std::size_t listed = nodes.children.size();
  nodes.children.resize(std::min(listed, count));
  for (std::size_t number = listed + 1; nodes.children.size() < count; ++number) {
    const std::string name =
        kubernetes_spelling(fmt::format("{}-{}", group.substr(0, longest_stem), number));
    if (taken.insert(name).second) {
      nodes.children.push_back({.kind = YamlNode::Kind::scalar, .text = name});
    }
  }
  if (count > listed) {
    warnings.push_back(fmt::format(
        "--set gives the group {} more servers than its `nodes` names, so names such as {} are "
        "made up; list the real ones before you run the plan",
        excerpt(group), nodes.children.back().text));
  }
}

// A group has `count` or `nodes`. The one that --set gives comes before the one in the file.
void reconcile_counts(YamlNode& groups, std::vector<std::string>& warnings) {
  std::set<std::string> taken = listed_nodes(groups);
  for (YamlNode& group : groups.children) {
    const YamlNode* count = group.find("count");
    YamlNode* nodes = group.find("nodes");
    if (count == nullptr || nodes == nullptr || nodes->kind != YamlNode::Kind::list ||
        count->is_overridden() == nodes->is_overridden()) {
      continue;
    }
    if (nodes->is_overridden()) {
      std::erase_if(group.children, [](const YamlNode& entry) { return entry.key == "count"; });
    } else if (const auto servers = valid_count(*count)) {
      const YamlNode* name = group.find("name");
      resize_nodes(*nodes, *servers, name ? std::string_view(name->text) : default_group_name,
                   taken, warnings);
    }
  }
}

}  // namespace

YamlNode with_overrides(YamlNode tree, const std::vector<std::string>& overrides,
                        std::vector<std::string>& warnings) {
  for (const std::string& assignment : overrides) {
    apply_override(tree, assignment, {.list = "servers", .name = default_group_name});
  }
  if (YamlNode* groups = tree.find("servers")) {
    reconcile_counts(*groups, warnings);
  }
  return tree;
}

}  // namespace edgewise
