#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "io/yaml_tree.h"
#include "model/errors.h"

namespace edgewise {

// Gathers all that is wrong with one file, so that the user mends it in one go.
class Problems {
 public:
  explicit Problems(std::filesystem::path file) : file_(std::move(file)) {}

  void add(int line, std::string message);
  void throw_if_any() const;  // one InputError, a line a problem, in file order

 private:
  std::filesystem::path file_;
  std::vector<std::pair<int, std::string>> found_;
};

// A place in a YAML file, which may hold nothing. A fault goes to `Problems` with the line, key,
// value and remedy, and reading goes on.
class Field {
 public:
  Field(const YamlNode& root, Problems& problems)
      : node_(&root), line_(root.line), problems_(&problems) {}

  bool present() const { return node_ != nullptr; }
  bool is_map() const { return present() && node_->kind == YamlNode::Kind::map; }
  bool is_list() const { return present() && node_->kind == YamlNode::Kind::list; }
  // It is there, but has no value, item or key.
  bool is_empty() const { return present() && node_->text.empty() && node_->children.empty(); }
  const std::string& path() const { return path_; }  // such as tenants.checkout.slo

  // Says that this is a map, and rejects keys that are repeated or not `known`. Those that are
  // `reserved` for later versions get their own message.
  void allow_keys(const std::vector<std::string_view>& known,
                  const std::vector<std::string_view>& reserved = {}) const;
  Field operator[](std::string_view key) const;
  // As [], but a map that lacks the key is a fault, whose remedy shows `example`.
  Field required(std::string_view key, std::string_view example) const;
  // Says that this is a list of 1 to `most` items.
  std::vector<Field> items(std::size_t most) const;

  // Says that this is a map with keys of the user's choice, and gives them.
  std::vector<std::string> keys() const;
  // The same place, for a value that no message may show.
  Field secret() const;

  // Each gives nothing if the value is absent or faulty. `parse` throws ValueError.
  std::optional<std::string> text() const;
  std::optional<int> integer(int least, int most) const;
  std::optional<std::size_t> choice(const std::vector<std::string_view>& words) const;
  template <typename Parse>
  auto read(Parse parse) const -> std::optional<std::invoke_result_t<Parse, std::string_view>> {
    try {
      const auto value = text();
      return value ? std::optional(parse(*value)) : std::nullopt;
    } catch (const ValueError& error) {
      reject(error.what());
      return std::nullopt;
    }
  }
  // As read, for a value from `least` to `most`, which are written as a user would.
  template <typename Parse>
  auto read(Parse parse, std::string_view least, std::string_view most) const {
    auto value = read(parse);
    if (value && (*value < parse(least) || *value > parse(most))) {
      reject_range(least, most);
      value.reset();
    }
    return value;
  }

  void reject(std::string_view remedy) const;

 private:
  Field child(const YamlNode* node, std::string_view name) const;
  void reject_range(std::string_view least, std::string_view most) const;

  const YamlNode* node_;
  int line_;  // its own, or that of the nearest thing around it
  std::string path_;
  Problems* problems_;
  bool is_secret_ = false;
};

// Of a map whose keys the user chooses. One that is repeated is rejected.
std::vector<std::string> unique_keys(const Field& field);

bool parse_yes_or_no(std::string_view text);  // throws ValueError

}  // namespace edgewise
