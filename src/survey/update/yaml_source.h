#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model/json.h"

namespace edgewise {

// A YAML value, and where in the text it is written.
struct YamlSpan {
  enum class Kind : std::uint8_t { empty, scalar, alias, list, map };

  Kind kind = Kind::empty;
  std::size_t begin = 0;    // at its anchor or tag, if it has one
  std::size_t content = 0;  // after those
  std::size_t end = 0;
  bool is_flow = false;
  std::size_t anchor = 0;          // that it defines, or that an alias refers to; 0 for none
  Json value;                      // with aliases and merges resolved, and every scalar as text
  std::vector<YamlSpan> children;  // a map's keys and values alternate

  bool is_block() const { return !is_flow && (kind == Kind::list || kind == Kind::map); }
};

// By place, such as tenants.shop.slo: the comment at the end of that key's line.
using YamlComments = std::map<std::string, std::string>;

// A file that `load_yaml` accepts, parsed so that it can be edited in place.
class YamlSource {
 public:
  struct Edit {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string text;
  };

  explicit YamlSource(std::string bytes);  // throws ValueError

  // As `load_yaml` sees it, with a final newline. All positions are in this.
  const std::string& text() const { return text_; }
  const YamlSpan& root() const { return root_; }
  YamlComments comments() const;

  // The file's own bytes with these edits, which take its line endings. They may not overlap.
  std::string edited(std::vector<Edit> edits) const;

  std::size_t line_start(std::size_t at) const;
  std::size_t line_end(std::size_t at) const { return text_.find('\n', at); }
  std::size_t next_token(std::size_t at) const;  // past spaces, line ends and comments
  std::size_t after_colon(const YamlSpan& key) const { return next_token(key.end) + 1; }
  // From where only a comment may follow on the line of a key in a block.
  std::size_t comment_place(const YamlSpan& key, const YamlSpan& value) const;
  std::string comment_at(std::size_t place) const;

 private:
  void find_ends(YamlSpan& span, std::size_t after) const;
  void add_comments(const YamlSpan& span, const std::string& place, YamlComments& comments) const;

  std::string bytes_;
  std::string text_;
  std::vector<std::size_t> byte_of_;  // for each position in `text_`, and its end
  YamlSpan root_;
};

// What an item of a list is called in a place: its `name`, or else nothing.
std::string name_of_item(const Json& item);

std::vector<std::string> keys_of_map(const Json& map);

// Whatever the order of their keys.
bool is_same_yaml(const Json& one, const Json& other);

}  // namespace edgewise
