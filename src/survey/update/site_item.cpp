#include "survey/update/site_item.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "survey/draft/site_draft.h"

namespace edgewise {
namespace {

bool is_section(const std::string& key) {
  static const std::set<std::string> sections = {
      "demand",  "service",    "pod",      "replicas", "observed",
      "queries", "kubernetes", "overhead", "count",    "replica_history"};
  return sections.contains(key);
}

std::vector<SiteItem> items_of(const Json& root, const char* list, const YamlComments& comments) {
  std::vector<SiteItem> items;
  for (const Json& value : part_of(root, list)) {
    SiteItem& item = items.emplace_back();
    item.value = value;
    const std::string place = fmt::format("{}.{}.", list, item.name());
    for (auto found = comments.lower_bound(place);
         found != comments.end() && found->first.starts_with(place); ++found) {
      item.comments[found->first.substr(place.size())] = found->second;
    }
  }
  return items;
}

// A group that shares another's watts is as sure of them as that one.
void share_comments_on_power(std::vector<SiteItem>& groups) {
  for (SiteItem& group : groups) {
    if (group.comment("power").ends_with(shared_power_note)) {
      const auto first = std::ranges::find_if(groups, [&](const SiteItem& other) {
        return is_same_yaml(other.at("power"), group.at("power"));
      });
      group.comments["power"] = first->comment("power");
    }
  }
}

}  // namespace

std::vector<std::string> SiteItem::keys() const {
  std::vector<std::string> found;
  for (const auto& [key, part] : value.items()) {
    if (!is_section(key) || !part.is_object()) {
      found.push_back(key);
      continue;
    }
    for (const auto& inner : part.items()) {
      found.push_back(key + '.' + inner.key());
    }
  }
  return found;
}

const Json& SiteItem::at(const std::string& key) const {
  const std::string section = section_of(key);
  const Json& outer = part_of(value, section.c_str());
  return section == key ? outer : part_of(outer, key.substr(section.size() + 1).c_str());
}

std::string SiteItem::text(const std::string& key) const {
  return at(key).is_string() ? at(key).get<std::string>() : "";
}

void SiteItem::set(const std::string& key, const Json& to) {
  const std::string section = section_of(key);
  if (section == key) {
    value[key] = to;
  } else if (const std::string inner = key.substr(section.size() + 1); !to.is_null()) {
    value[section][inner] = to;
  } else if (value[section].is_object()) {
    value[section].erase(inner);
  }
  if (to.is_null() && value[section].empty()) {
    value.erase(section);
  }
}

std::string SiteItem::comment(const std::string& key) const {
  const auto found = comments.find(key);
  return found == comments.end() ? "" : found->second;
}

bool SiteItem::is_assumed(const std::string& key) const {
  return comment(key).starts_with(assumed_mark);
}

bool SiteItem::is_blank(const std::string& key) const {
  return std::ranges::any_of(at(key), [](const Json& part) { return part == blank_value; });
}

std::string section_of(const std::string& key) {
  return key.substr(0, key.find('.'));
}

bool is_at_or_below(const std::string& key, const std::string& place) {
  return key == place || key.starts_with(place + '.');
}

SiteItems::SiteItems(const YamlSource& source) {
  const Json& root = source.root().value;
  const YamlComments comments = source.comments();
  servers = items_of(root, "servers", comments);
  tenants = items_of(root, "tenants", comments);
  other_pods = items_of(root, "other_pods", comments);
  share_comments_on_power(servers);
  for (const char* key : {"queries", "queries.power"}) {
    if (comments.contains(key)) {
      top.comments[key] = comments.at(key);
    }
  }
  top.set("queries.power", part_of(root, {"queries", "power"}));
}

}  // namespace edgewise
