#include "survey/update/yaml_rewrite.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/text_table.h"
#include "survey/draft/site_draft.h"

namespace edgewise {
namespace {

std::string scalar_yaml(const std::string& text) {
  const std::string_view number = std::string_view(text).substr(0, text.size() - 1);
  const bool is_share = text.size() > 1 && text.ends_with('%') &&
                        number.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_share ? text : yaml_string(text);
}

std::string flow_entry(const std::string& key, const Json& value) {
  return fmt::format("{}: {}", scalar_yaml(key), flow_yaml(value));
}

class YamlRewriter {
 public:
  YamlRewriter(const YamlSource& source, const YamlComments& comments)
      : source_(&source), text_(source.text()), comments_(&comments) {}

  std::vector<YamlSource::Edit> edits(const Json& wanted) && {
    rewrite(source_->root(), wanted, "", 0);
    return std::move(edits_);
  }

 private:
  using Kind = YamlSpan::Kind;

  // An item of a list, or a key with its value.
  struct Part {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool stays = true;
  };

  void replace(std::size_t begin, std::size_t end, std::string text) {
    edits_.push_back({begin, end, std::move(text)});
  }
  std::size_t column_of(std::size_t at) const { return at - source_->line_start(at); }

  // It goes through the text in order, so each anchor's new value is known before its aliases.
  void rewrite(const YamlSpan& span, const Json& wanted, const std::string& place,
               std::size_t after_colon) {
    if (span.kind == Kind::alias) {
      rewrite_alias(span, wanted);
      return;
    }
    const bool can_hold_it = span.is_flow || !wanted.empty();
    if (span.kind == Kind::map && wanted.is_object() && can_hold_it) {
      rewrite_map(span, wanted, place);
    } else if (span.kind == Kind::list && wanted.is_array() && can_hold_it) {
      rewrite_list(span, wanted, place);
    } else if (span.value != wanted && (span.is_block() || span.kind == Kind::empty)) {
      replace(after_colon, span.end, ' ' + flow_yaml(wanted));
      return;
    } else if (span.value != wanted) {
      replace(span.content, span.end, flow_yaml(wanted));
    }
    if (span.anchor != 0) {
      anchored_[span.anchor] = wanted;
    }
  }

  void rewrite_alias(const YamlSpan& span, const Json& wanted) {
    const std::string name(text_.substr(span.begin + 1, span.end - span.begin - 1));
    const auto [anchor, was_removed] = anchored_.try_emplace(span.anchor, wanted);
    const Json& given = anchor->second;
    if (was_removed) {
      replace(span.begin, span.end, fmt::format("&{} {}", name, flow_yaml(wanted)));
    } else if (is_same_yaml(given, wanted)) {
      return;
    } else if (given.is_object() && wanted.is_object() && has_no_other_key(given, wanted)) {
      replace(span.begin, span.end, merge_with_overrides(name, given, wanted));
    } else {
      replace(span.begin, span.end, flow_yaml(wanted));
    }
  }

  static bool has_no_other_key(const Json& map, const Json& wanted) {
    return std::ranges::all_of(keys_of_map(map),
                               [&](const std::string& key) { return wanted.contains(key); });
  }

  static std::string merge_with_overrides(const std::string& anchor, const Json& given,
                                          const Json& wanted) {
    std::string text = "{<<: *" + anchor;
    for (const auto& [key, value] : wanted.items()) {
      if (!given.contains(key) || !is_same_yaml(given[key], value)) {
        text += ", " + flow_entry(key, value);
      }
    }
    return text + '}';
  }

  // Adds what the value of a `<<` will give to `merged`. It may not bring a key that is unwanted.
  void rewrite_merge(const YamlSpan& span, const Json& wanted, Json& merged) {
    if (span.kind == Kind::list) {
      for (const YamlSpan& item : span.children) {
        rewrite_merge(item, wanted, merged);
      }
      return;
    }
    const bool follows = span.kind == Kind::alias && anchored_.contains(span.anchor);
    Json given = Json::object();
    for (const auto& [key, value] : (follows ? anchored_[span.anchor] : span.value).items()) {
      if (wanted.contains(key)) {
        given[key] = value;
        merged.emplace(key, Json(value));
      }
    }
    rewrite(span, given, "<<.", span.begin);
  }

  void rewrite_map(const YamlSpan& span, const Json& wanted, const std::string& place) {
    std::vector<Part> parts;
    Json merged = Json::object();
    Json missing = wanted;
    for (std::size_t at = 0; at < span.children.size(); at += 2) {
      const YamlSpan& key = span.children[at];
      const YamlSpan& value = span.children[at + 1];
      const std::string name = key.value.is_string() ? key.value.get<std::string>() : "";
      parts.push_back({key.begin, value.end, name == "<<" || wanted.contains(name)});
      if (name == "<<") {
        rewrite_merge(value, wanted, merged);
      } else if (wanted.contains(name)) {
        missing.erase(name);
        rewrite(value, wanted[name], place + name + '.', source_->after_colon(key));
        if (span.is_block()) {
          rewrite_comment(key, value, wanted[name], place + name);
        }
      } else if (span.is_block()) {
        remove_entry(key, value, place + name);
      }
    }
    std::vector<std::string> added;
    const std::string indent(column_of(span.content), ' ');
    for (const auto& [key, value] : missing.items()) {
      if (!merged.contains(key) || !is_same_yaml(merged[key], value)) {
        added.push_back(span.is_flow ? flow_entry(key, value)
                                     : block_entry(indent, key, value, place + key));
      }
    }
    span.is_flow ? change_flow(span, parts, added) : append_lines(span, indent.size(), added);
  }

  // Items that have names are the same if those are. What is new goes at the end.
  void rewrite_list(const YamlSpan& span, const Json& wanted, const std::string& place) {
    const bool goes_by_name = std::ranges::count(place, '.') == 1;
    std::vector<Part> parts;
    auto next = wanted.begin();
    std::size_t previous_end = span.content;
    bool is_spaced = false;
    for (const YamlSpan& item : span.children) {
      const bool stays =
          next != wanted.end() && (goes_by_name ? name_of_item(item.value) == name_of_item(*next)
                                                : is_same_yaml(item.value, *next));
      const std::size_t line = source_->line_start(source_->next_token(previous_end));
      is_spaced = line >= 2 && text_.substr(line - 2, 2) == "\n\n";
      parts.push_back({item.begin, item.end, stays});
      if (stays) {
        rewrite(item, *next++, place + name_of_item(item.value) + '.', item.begin);
      } else if (span.is_block()) {
        replace(is_spaced ? line - 1 : line, source_->line_end(item.end) + 1, "");
      }
      previous_end = item.end;
    }
    std::vector<std::string> added;
    const std::size_t column = column_of(span.content);
    for (; next != wanted.end(); ++next) {
      const bool gets_a_gap = goes_by_name && (is_spaced || span.children.size() == 1);
      added.push_back(span.is_flow ? flow_yaml(*next)
                                   : (gets_a_gap ? "\n" : "") + block_item(column, *next, place));
    }
    span.is_flow ? change_flow(span, parts, added) : append_lines(span, column + 1, added);
  }

  void rewrite_comment(const YamlSpan& key, const YamlSpan& value, const Json& wanted,
                       const std::string& place) {
    const auto comment = comments_->find(place);
    const bool was_replaced = value.is_block() && value.value.type() != wanted.type();
    const std::size_t at = was_replaced ? value.end : source_->comment_place(key, value);
    if (comment == comments_->end() || comment->second == source_->comment_at(at)) {
      return;
    }
    const std::size_t end = source_->line_end(at);
    const std::size_t sign = text_.find('#', at);
    if (comment->second.empty()) {
      replace(at, end, "");
    } else if (sign < end) {
      replace(sign, end, "# " + on_one_line(comment->second));
    } else {
      replace(at, end, "  # " + on_one_line(comment->second));
    }
  }

  // The comments in the lines of an entry that is removed, but for those that are to go with it.
  void add_comments_left(const YamlSpan& key, const YamlSpan& value, const std::string& place,
                         std::vector<std::string>& left) const {
    const std::string comment = source_->comment_at(source_->comment_place(key, value));
    if (!comment.empty() && !comments_->contains(place)) {
      left.push_back("# " + comment);
    }
    if (!value.is_block() || value.kind != Kind::map) {
      return;
    }
    std::size_t line = source_->line_end(key.end) + 1;
    for (std::size_t at = 0; at < value.children.size(); at += 2) {
      const YamlSpan& inner = value.children[at];
      for (; line < source_->line_start(inner.begin); line = source_->line_end(line) + 1) {
        if (const std::string own = source_->comment_at(line); !own.empty()) {
          left.push_back("# " + own);
        }
      }
      add_comments_left(inner, value.children[at + 1],
                        fmt::format("{}.{}", place, flow_yaml(inner.value)), left);
      line = source_->line_end(value.children[at + 1].end) + 1;
    }
  }

  void remove_entry(const YamlSpan& key, const YamlSpan& value, const std::string& place) {
    std::vector<std::string> left;
    add_comments_left(key, value, place, left);
    const std::size_t line = source_->line_start(key.begin);
    const std::size_t end = source_->line_end(value.end);
    // The first key of an item shares its line with the dash.
    if (left.empty() && text_.find_first_not_of(' ', line) == key.begin) {
      replace(line, end + 1, "");
    } else {
      const std::string between = '\n' + std::string(key.begin - line, ' ');
      replace(key.begin, end, fmt::format("{}", fmt::join(left, between)));
    }
  }

  // After the comments that are indented as parts of the block.
  void append_lines(const YamlSpan& span, std::size_t column,
                    const std::vector<std::string>& lines) {
    std::size_t at = source_->line_end(span.end) + 1;
    while (column > 0 && at < text_.size()) {
      const std::size_t first = text_.find_first_not_of(' ', at);
      if (text_[first] != '#' || first - at < column) {
        break;
      }
      at = source_->line_end(at) + 1;
    }
    if (!lines.empty()) {
      replace(at, at, fmt::format("{}", fmt::join(lines, "")));
    }
  }

  void remove_comma_after(std::size_t at) {
    if (const std::size_t comma = source_->next_token(at); text_[comma] == ',') {
      const std::size_t next = text_.find_first_not_of(' ', comma + 1);
      replace(comma, text_[next] == '#' ? comma + 1 : next, "");
    }
  }

  void change_flow(const YamlSpan& span, const std::vector<Part>& parts,
                   const std::vector<std::string>& added) {
    const Part* last = nullptr;
    for (const Part& part : parts) {
      if (part.stays) {
        last = &part;
      } else {
        replace(part.begin, part.end, "");
        remove_comma_after(part.end);
      }
    }
    if (!added.empty()) {
      const std::size_t at = last ? last->end : span.content + 1;
      replace(at, at, fmt::format("{}{}", last ? ", " : "", fmt::join(added, ", ")));
    }
    if (last && last != &parts.back()) {
      remove_comma_after(last->end);
    }
  }

  bool has_comment_below(const std::string& place) const {
    const auto first = comments_->lower_bound(place + '.');
    return first != comments_->end() && first->first.starts_with(place + '.');
  }

  std::string block_entry(const std::string& indent, const std::string& key, const Json& value,
                          const std::string& place) const {
    constexpr std::size_t longest_flow = 72;
    const std::string flow = flow_yaml(value);
    const bool has_items = value.is_array() && indent.empty();
    const bool has_keys =
        value.is_object() && (flow.size() > longest_flow || has_comment_below(place));
    const auto comment = comments_->find(place);
    std::string text = with_comment(
        fmt::format("{}{}:{}", indent, scalar_yaml(key), has_items || has_keys ? "" : ' ' + flow),
        comment == comments_->end() ? "" : comment->second);
    if (!has_items && !has_keys) {
      return text;
    }
    for (const auto& [inner, part] : value.items()) {
      text += has_items ? block_item(2, part, place + '.')
                        : block_entry(indent + "  ", inner, part, place + '.' + inner);
    }
    return text;
  }

  std::string block_item(std::size_t column, const Json& item, const std::string& place) const {
    const std::string name = name_of_item(item);
    if (name.empty()) {
      return fmt::format("{:{}}- {}\n", "", column, flow_yaml(item));
    }
    std::string text;
    for (const auto& [key, value] : item.items()) {
      text += block_entry(std::string(column + 2, ' '), key, value,
                          fmt::format("{}{}.{}", place, name, key));
    }
    text[column] = '-';
    return text;
  }

  const YamlSource* source_;
  std::string_view text_;
  const YamlComments* comments_;
  std::map<std::size_t, Json> anchored_;  // the anchors that stay, with their new values
  std::vector<YamlSource::Edit> edits_;
};

}  // namespace

std::vector<YamlSource::Edit> edits_toward(const YamlSource& source, const Json& wanted,
                                           const YamlComments& comments) {
  return YamlRewriter(source, comments).edits(wanted);
}

std::string flow_yaml(const Json& value) {
  if (!value.is_structured()) {
    return value.is_string() ? scalar_yaml(value.get<std::string>()) : value.dump();
  }
  std::vector<std::string> parts;
  for (const auto& [key, part] : value.items()) {
    parts.push_back(value.is_array() ? flow_yaml(part) : flow_entry(key, part));
  }
  return value.is_array() ? fmt::format("[{}]", fmt::join(parts, ", "))
                          : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace edgewise
