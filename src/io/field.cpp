#include "io/field.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "model/spelling.h"
#include "model/units.h"

namespace edgewise {

void Problems::add(int line, std::string message) {
  found_.emplace_back(line, std::move(message));
}

void Problems::throw_if_any() const {
  if (found_.empty()) {
    return;
  }
  constexpr std::size_t most_shown = 200;
  auto sorted = found_;
  std::ranges::stable_sort(sorted, {}, &std::pair<int, std::string>::first);
  sorted.resize(std::min(sorted.size(), most_shown));

  std::vector<std::string> lines;
  lines.reserve(sorted.size() + 1);
  for (const auto& [line, message] : sorted) {
    lines.push_back(line > 0 ? fmt::format("{}:{}: {}", file_.string(), line, message)
                             : fmt::format("--set {}", message));
  }
  if (found_.size() > most_shown) {
    lines.push_back(fmt::format("and {} more", found_.size() - most_shown));
  }
  throw InputError(fmt::format("{}", fmt::join(lines, "\n")));
}

Field Field::child(const YamlNode* node, std::string_view name) const {
  Field field = *this;
  field.node_ = node;
  field.line_ = node ? node->line : line_;
  field.path_ = path_.empty() ? excerpt(name) : fmt::format("{}.{}", path_, excerpt(name));
  return field;
}

void Field::allow_keys(const std::vector<std::string_view>& known,
                       const std::vector<std::string_view>& reserved) const {
  if (!present()) {
    return;
  }
  if (!is_map()) {
    reject(fmt::format("expected 'key: value' pairs; the keys are {}", fmt::join(known, ", ")));
    return;
  }
  std::map<std::string_view, int> first_lines;
  for (const YamlNode& entry : node_->children) {
    const Field field = child(&entry, entry.key);
    const auto [first, is_new] = first_lines.emplace(entry.key, entry.line);
    if (!is_new) {
      field.reject(fmt::format("the key is repeated from line {}; keep one", first->second));
    } else if (entry.key.find(':') != std::string::npos) {
      field.reject("unknown key; put a space after the colon");
    } else if (std::ranges::find(reserved, entry.key) != reserved.end()) {
      field.reject("this version of edgewise does not support the key; remove it");
    } else if (std::ranges::find(known, entry.key) == known.end()) {
      field.reject(fmt::format("unknown key; {}", suggest(entry.key, known)));
    }
  }
}

Field Field::operator[](std::string_view key) const {
  return child(present() ? node_->find(key) : nullptr, key);
}

Field Field::required(std::string_view key, std::string_view example) const {
  Field field = (*this)[key];
  if (is_map() && !field.present()) {
    field.reject(fmt::format("missing; add it, such as '{}: {}'", key, example));
  }
  return field;
}

std::vector<Field> Field::items(std::size_t most) const {
  if (!present()) {
    return {};
  }
  if (!is_list() || node_->children.empty()) {
    reject("expected a list of at least one item; start each item with '- '");
    return {};
  }
  if (node_->children.size() > most) {
    reject(
        fmt::format("{} items are past the limit; keep at most {}", node_->children.size(), most));
    return {};
  }
  std::vector<Field> fields;
  fields.reserve(node_->children.size());
  for (const YamlNode& item : node_->children) {
    fields.push_back(child(&item, node_->item_name(fields.size())));
  }
  return fields;
}

std::vector<std::string> Field::keys() const {
  if (present() && !is_map()) {
    reject("expected 'key: value' pairs");
  }
  std::vector<std::string> found;
  for (std::size_t entry = 0; is_map() && entry < node_->children.size(); ++entry) {
    if (node_->children[entry].kind != YamlNode::Kind::unset) {
      found.push_back(node_->children[entry].key);
    }
  }
  return found;
}

Field Field::secret() const {
  Field field = *this;
  field.is_secret_ = true;
  return field;
}

std::optional<std::string> Field::text() const {
  if (!present()) {
    return std::nullopt;
  }
  if (node_->kind != YamlNode::Kind::scalar) {
    reject(node_->kind == YamlNode::Kind::empty ? "it has no value; give one or remove the key"
                                                : "expected a single value, not a list or a map");
    return std::nullopt;
  }
  return node_->text;
}

std::optional<int> Field::integer(int least, int most) const {
  const auto value = read(parse_integer, std::to_string(least), std::to_string(most));
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::optional<std::size_t> Field::choice(const std::vector<std::string_view>& words) const {
  return read([&](std::string_view word) { return place_among(word, words); });
}

void Field::reject(std::string_view remedy) const {
  const std::string place = path_.empty() ? "the file" : path_;
  const bool has_value = present() && !is_secret_ && node_->kind == YamlNode::Kind::scalar;
  problems_->add(line_, has_value ? fmt::format("{}: '{}': {}", place, excerpt(node_->text), remedy)
                                  : fmt::format("{}: {}", place, remedy));
}

void Field::reject_range(std::string_view least, std::string_view most) const {
  reject(fmt::format("out of range; write a value from {} to {}", least, most));
}

std::vector<std::string> unique_keys(const Field& field) {
  std::vector<std::string> keys = field.keys();
  if (field.is_map()) {
    field.allow_keys({keys.begin(), keys.end()});
  }
  return keys;
}

bool parse_yes_or_no(std::string_view text) {
  const std::string word = boost::to_lower_copy(std::string(text));
  if (word == "true" || word == "yes") {
    return true;
  }
  if (word == "false" || word == "no") {
    return false;
  }
  throw ValueError("write true or false");
}

}  // namespace edgewise
