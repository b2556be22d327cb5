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
  enum class Kind : std::uint8_t { empty, scalar, list, map };

  Kind kind = Kind::empty;
  std::string key;  // under which its parent map holds it
  std::string text;
  int line = 0;  // from 1; 0 for what came from --set
  std::vector<YamlNode> children;

  const YamlNode* find(std::string_view child_key) const;
  std::string item_name(std::size_t index) const;  // a list item's `name`, or its place from 1
};

// Throws InputError on bad syntax, or past the limits on size, depth and aliases.
YamlNode load_yaml(const std::filesystem::path& path);

// Applies `a.b.c=value`, where the value is YAML and a list's item is chosen by its item_name.
void apply_override(YamlNode& root, std::string_view assignment);

}  // namespace edgewise
