#include "io/yaml_tree.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "io/text_file.h"
#include "model/errors.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

constexpr std::size_t yaml_limit_mib = 4;
constexpr int deepest_nesting = 32;
constexpr std::size_t most_expanded_bytes = 64 << 20;

class TreeBuilder {
 public:
  explicit TreeBuilder(bool keep_lines) : keep_lines_(keep_lines) {}

  YamlNode convert(const YAML::Node& source, int depth) {
    YamlNode node{.line = line_of(source)};
    if (source.IsScalar()) {
      node.kind = YamlNode::Kind::scalar;
      node.text = source.Scalar();
    }
    charge(source, depth);
    if (source.IsSequence()) {
      node.kind = YamlNode::Kind::list;
      for (const YAML::Node& item : source) {
        node.children.push_back(convert(item, depth + 1));
      }
    } else if (source.IsMap()) {
      node.kind = YamlNode::Kind::map;
      fill_map(node, source, depth + 1);
    }
    return node;
  }

 private:
  int line_of(const YAML::Node& source) const { return keep_lines_ ? source.Mark().line + 1 : 0; }

  void charge(const YAML::Node& source, int depth) {
    expanded_bytes_ += sizeof(YamlNode) + source.Scalar().size();
    if (depth > deepest_nesting) {
      throw YAML::Exception(source.Mark(),
                            fmt::format("nested deeper than the limit of {}", deepest_nesting));
    }
    if (expanded_bytes_ > most_expanded_bytes) {
      throw YAML::Exception(source.Mark(), fmt::format("aliases expand past the limit of {} MiB",
                                                       most_expanded_bytes >> 20));
    }
  }

  void fill_map(YamlNode& map, const YAML::Node& source, int depth) {
    std::vector<YamlNode> merged;
    std::set<std::string> keys;
    for (const auto& entry : source) {
      charge(entry.first, depth);
      YamlNode child = convert(entry.second, depth);
      child.key = entry.first.Scalar();
      child.line = line_of(entry.first);
      if (child.key == "<<" && child.kind == YamlNode::Kind::map) {
        merged.push_back(std::move(child));
      } else if (child.key == "<<" && child.kind == YamlNode::Kind::list) {
        std::ranges::move(child.children, std::back_inserter(merged));
      } else {
        keys.insert(child.key);
        map.children.push_back(std::move(child));
      }
    }
    // A map's own keys win over merged ones, and earlier merges over later.
    for (YamlNode& base : merged) {
      for (YamlNode& child : base.children) {
        if (keys.insert(child.key).second) {
          map.children.push_back(std::move(child));
        }
      }
    }
  }

  bool keep_lines_;
  std::size_t expanded_bytes_ = 0;
};

// Takes one of the names from the front of `path`, and gives its place. Names may hold dots, so the
// longest that fits is meant.
std::optional<std::size_t> take_name(const std::vector<std::string>& names,
                                     std::string_view& path) {
  std::optional<std::size_t> found;
  std::size_t length = 0;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::string& name = names[at];
    if ((path == name || path.starts_with(name + ".")) && name.size() > length) {
      found = at;
      length = name.size();
    }
  }
  path.remove_prefix(found ? std::min(length + 1, path.size()) : 0);
  return found;
}

// Takes the name or the place of one of the list's items from the front of `path`.
YamlNode& take_item(YamlNode& list, std::string_view& path, std::string_view default_name) {
  std::vector<std::string> names;
  std::vector<std::string> places;
  for (const YamlNode& item : list.children) {
    const bool has_default = !default_name.empty() && item.find("name") == nullptr;
    names.push_back(has_default ? std::string(default_name) : list.item_name(names.size()));
    places.push_back(std::to_string(names.size()));
  }
  std::optional<std::size_t> found = take_name(names, path);
  found = found ? found : take_name(places, path);
  if (!found) {
    const std::string_view name = path.substr(0, path.find('.'));
    throw ValueError(fmt::format("nothing is named '{}'; {}", excerpt(name),
                                 suggest(name, {names.begin(), names.end()})));
  }
  return list.children[*found];
}

// Takes a key from the front of `path`, and adds it to the map if it is not there.
YamlNode& take_entry(YamlNode& map, std::string_view& path) {
  map.kind = YamlNode::Kind::map;
  std::vector<std::string> keys(map.children.size());
  std::ranges::transform(map.children, keys.begin(), &YamlNode::key);
  if (const auto found = take_name(keys, path)) {
    return map.children[*found];
  }
  const std::string key(path.substr(0, path.find('.')));
  path.remove_prefix(std::min(key.size() + 1, path.size()));
  return map.children.emplace_back(YamlNode{.kind = YamlNode::Kind::unset, .key = key});
}

// Removes the last node of a trail from the root, and a list that this leaves empty.
void remove_last(std::vector<YamlNode*> trail) {
  while (trail.size() > 1 && trail.back()->kind != YamlNode::Kind::unset) {
    const YamlNode* node = trail.back();
    trail.pop_back();
    std::vector<YamlNode>& siblings = trail.back()->children;
    siblings.erase(siblings.begin() + (node - siblings.data()));
    if (trail.back()->kind != YamlNode::Kind::list || !siblings.empty()) {
      return;
    }
  }
}

// yaml-cpp never gets past a comma outside brackets, as in a CSV file with quotes. It finds one
// empty document after another there, until memory runs out.
class EndlessDocumentCheck : public YAML::EventHandler {
 public:
  explicit EndlessDocumentCheck(const std::string& text) {
    std::istringstream stream(text);
    for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) {
    }
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos) {
      throw YAML::Exception(mark, "a comma outside brackets, as in a CSV file");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

}  // namespace

const YamlNode* YamlNode::find(std::string_view child_key) const {
  const auto child = std::ranges::find(children, child_key, &YamlNode::key);
  const bool is_there = kind == Kind::map && child != children.end() && child->kind != Kind::unset;
  return is_there ? &*child : nullptr;
}

YamlNode* YamlNode::find(std::string_view child_key) {
  const YamlNode* child = std::as_const(*this).find(child_key);
  return child ? &children[static_cast<std::size_t>(child - children.data())] : nullptr;
}

std::string YamlNode::item_name(std::size_t index) const {
  const YamlNode* name = children[index].find("name");
  return name != nullptr && !name->text.empty() ? name->text : std::to_string(index + 1);
}

YamlNode load_yaml(const std::filesystem::path& path) {
  // yaml-cpp knows neither a lone CR as a line's end nor the no-break space of pasted text.
  std::string text = read_text(path, yaml_limit_mib);
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\u00a0", " ");
  try {
    const EndlessDocumentCheck check(text);
    std::vector<YAML::Node> documents;
    std::ranges::copy_if(YAML::LoadAll(text), std::back_inserter(documents),
                         [](const YAML::Node& document) { return !document.IsNull(); });
    if (documents.size() > 1) {
      throw YAML::Exception(documents[1].Mark(), "a second document starts after '---'");
    }
    return documents.empty() ? YamlNode{.line = 1} : TreeBuilder(true).convert(documents[0], 0);
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format(
        "{}:{}: not usable YAML: {}; check the indentation (spaces, not tabs), brackets and "
        "quotes on this line and the one before",
        path.string(), error.mark.line + 1, excerpt(error.msg)));
  }
}

void apply_override(YamlNode& root, std::string_view assignment, const DefaultName& default_name) {
  try {
    const std::size_t equals = assignment.find('=');
    std::string_view path = assignment.substr(0, equals);
    if (equals == std::string_view::npos || path.empty() ||
        std::ranges::count(path, '.') > deepest_nesting) {
      throw ValueError("write KEY=VALUE, such as tenants.checkout.slo.latency=300ms");
    }
    std::vector<YamlNode*> trail{&root};
    while (!path.empty()) {
      YamlNode& node = *trail.back();
      const bool has_default = &node == root.find(default_name.list);
      trail.push_back(node.kind == YamlNode::Kind::list
                          ? &take_item(node, path, has_default ? default_name.name : "")
                          : &take_entry(node, path));
    }
    // No text at all is more likely a shell's unset variable than a wish to remove the key.
    const std::string text(assignment.substr(equals + 1));
    if (text == "null" || text == "~") {
      remove_last(std::move(trail));
      return;
    }
    YamlNode value = TreeBuilder(false).convert(YAML::Load(text), 0);
    value.key = trail.back()->key;
    *trail.back() = std::move(value);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("--set {}: {}", excerpt(assignment), error.what()));
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("--set {}: the value is not YAML ({}); check brackets and quotes",
                                 excerpt(assignment), error.msg));
  }
}

}  // namespace edgewise
