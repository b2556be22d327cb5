#pragma once

#include <string>
#include <vector>

#include "survey/update/yaml_source.h"

namespace edgewise {

// A server group, a tenant, an item of `other_pods`, or the top of a site file. Its keys are paths,
// such as `current` or `service.cv`. Only the maps whose values stand alone are split into such
// keys, and are called sections.
struct SiteItem {
  Json value = Json::object();
  YamlComments comments;  // by key or section

  std::string name() const { return name_of_item(value); }
  std::vector<std::string> keys() const;
  const Json& at(const std::string& key) const;  // null if it is absent
  bool has(const std::string& key) const { return !at(key).is_null(); }
  std::string text(const std::string& key) const;  // empty unless it is a scalar
  // Null removes the key, and a section that this leaves empty.
  void set(const std::string& key, const Json& to);

  std::string comment(const std::string& key) const;
  bool is_assumed(const std::string& key) const;
  bool is_blank(const std::string& key) const;  // it is still to be filled in
};

std::string section_of(const std::string& key);  // the key itself if it is in none
bool is_at_or_below(const std::string& key, const std::string& place);

struct SiteItems {
  explicit SiteItems(const YamlSource& source);

  SiteItem top;  // only `queries`, as the rest is never measured
  std::vector<SiteItem> servers;
  std::vector<SiteItem> tenants;
  std::vector<SiteItem> other_pods;
};

}  // namespace edgewise
