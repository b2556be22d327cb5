#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace edgewise {

// A YAML value with aliases and `<<` merges resolved. Scalars stay text, so that each key's own
// parser decides what `010` or `off` means.
struct YamlNode {
  // An `unset` key is one that --set was to remove and did not find. Only its spelling is checked.
  enum class Kind : std::uint8_t { empty, scalar, list, map, unset };

  Kind kind = Kind::empty;
  std::string key;  // under which its parent map holds it
  std::string text;
  int line = 0;  // from 1; 0 for what came from --set
  std::vector<YamlNode> children;

  bool is_overridden() const { return line == 0; }
  const YamlNode* find(std::string_view child_key) const;
  YamlNode* find(std::string_view child_key);
  std::string item_name(std::size_t index) const;  // a list item's `name`, or its place from 1
};

// Throws InputError on bad syntax, or past the limits on size, depth and aliases.
YamlNode load_yaml(const std::filesystem::path& path);

// What an item with no `name` is called, in the root's list of this key.
struct DefaultName {
  std::string_view list;
  std::string_view name;
};

// Applies `a.b.c=value`, where the value is YAML, and `null` removes what is there. A list's item
// is chosen by its name, or else by its place from 1.
void apply_override(YamlNode& root, std::string_view assignment,
                    const DefaultName& default_name = {});

}  // namespace edgewise
