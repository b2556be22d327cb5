#include "survey/update/yaml_source.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "model/errors.h"

namespace edgewise {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr const char* blanks = " \t\n";

// A map's own keys win over merged ones, and earlier merges over later.
Json value_of_map(const std::vector<YamlSpan>& children) {
  Json map = Json::object();
  Json merged = Json::array();
  for (std::size_t at = 0; at + 1 < children.size(); at += 2) {
    const Json& key = children[at].value;
    const Json& value = children[at + 1].value;
    if (key != "<<") {
      map[key.is_string() ? key.get<std::string>() : ""] = value;
    } else if (value.is_array()) {
      merged.insert(merged.end(), value.begin(), value.end());
    } else {
      merged.push_back(value);
    }
  }
  for (const Json& base : merged) {
    for (const auto& [key, value] : base.items()) {
      map.emplace(key, Json(value));
    }
  }
  return map;
}

// yaml-cpp tells where each value begins, but not where it ends.
class SpanBuilder : public YAML::EventHandler {
 public:
  YamlSpan root;

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Kind = YamlSpan::Kind;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark mark, YAML::anchor_t anchor) override {
    add(span_at(mark, Kind::empty, anchor));
  }
  void OnAlias(Mark mark, YAML::anchor_t anchor) override {
    add(span_at(mark, Kind::alias, anchor, anchored_[anchor]));
  }
  void OnScalar(Mark mark, Text /*tag*/, YAML::anchor_t anchor, Text text) override {
    add(span_at(mark, Kind::scalar, anchor, text));
  }
  void OnSequenceStart(Mark mark, Text /*tag*/, YAML::anchor_t anchor, Style style) override {
    open(span_at(mark, Kind::list, anchor, Json::array()), style);
  }
  void OnMapStart(Mark mark, Text /*tag*/, YAML::anchor_t anchor, Style style) override {
    open(span_at(mark, Kind::map, anchor), style);
  }
  void OnSequenceEnd() override {
    for (const YamlSpan& item : open_.back().children) {
      open_.back().value.push_back(item.value);
    }
    close();
  }
  void OnMapEnd() override {
    open_.back().value = value_of_map(open_.back().children);
    close();
  }

  static YamlSpan span_at(Mark mark, Kind kind, YAML::anchor_t anchor, Json value = nullptr) {
    YamlSpan span{.kind = kind, .begin = static_cast<std::size_t>(mark.pos), .anchor = anchor};
    span.value = std::move(value);
    return span;
  }
  void open(YamlSpan span, Style style) {
    span.is_flow = style == YAML::EmitterStyle::Flow;
    open_.push_back(std::move(span));
  }
  void close() {
    YamlSpan span = std::move(open_.back());
    open_.pop_back();
    add(std::move(span));
  }
  void add(YamlSpan span) {
    if (span.anchor != 0) {
      anchored_[span.anchor] = span.value;
    }
    if (!open_.empty()) {
      open_.back().children.push_back(std::move(span));
    } else if (span.kind != Kind::empty) {
      root = std::move(span);
    }
  }

  std::vector<YamlSpan> open_;
  std::map<YAML::anchor_t, Json> anchored_;
};

std::size_t end_of_quoted(const std::string& text, std::size_t at) {
  const char quote = text[at];
  for (++at; at < text.size(); ++at) {
    const bool is_escape = quote == '"' ? text[at] == '\\' : text.compare(at, 2, "''") == 0;
    if (is_escape) {
      ++at;
    } else if (text[at] == quote) {
      break;
    }
  }
  return at + 1;
}

// Without quotes, only the blanks in the text differ from those of its value.
std::size_t end_of_unquoted(const std::string& text, std::size_t at, const std::string& value) {
  for (const char c : value) {
    if (c != ' ' && c != '\t' && c != '\n') {
      at = text.find_first_not_of(blanks, at) + 1;
    }
  }
  return at;
}

std::size_t end_of_scalar(const std::string& text, std::size_t at, const std::string& value) {
  if (text[at] == '"' || text[at] == '\'') {
    return end_of_quoted(text, at);
  }
  const bool has_header = text[at] == '|' || text[at] == '>';
  return end_of_unquoted(text, has_header ? text.find('\n', at) : at, value);
}

std::size_t end_of_empty(const std::string& text, std::size_t at) {
  const std::size_t word = text.find_first_not_of(" \t", at);
  for (const std::string_view spelling : {"~", "null", "Null", "NULL"}) {
    if (std::string_view(text).substr(word).starts_with(spelling)) {
      return word + spelling.size();
    }
  }
  return at;
}

}  // namespace

YamlSource::YamlSource(std::string bytes) : bytes_(std::move(bytes)) {
  for (std::size_t at = bytes_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
       at < bytes_.size(); ++at) {
    const std::string_view rest = std::string_view(bytes_).substr(at);
    byte_of_.push_back(at);
    if (rest.starts_with(no_break_space)) {
      text_ += ' ';
      ++at;
    } else {
      text_ += rest.front() == '\r' ? '\n' : rest.front();
      at += rest.starts_with("\r\n") ? 1 : 0;
    }
  }
  if (!text_.ends_with('\n')) {
    text_ += '\n';
    byte_of_.push_back(bytes_.size());
  }
  byte_of_.push_back(bytes_.size());
  try {
    SpanBuilder builder;
    std::istringstream stream(text_);
    YAML::Parser parser(stream);
    while (builder.root.kind == YamlSpan::Kind::empty && parser.HandleNextDocument(builder)) {
    }
    root_ = std::move(builder.root);
  } catch (const YAML::Exception& error) {
    throw ValueError(error.what());
  }
  find_ends(root_, 0);
}

// `after` is where the token before it ends, which is the only place that an empty value has.
void YamlSource::find_ends(YamlSpan& span, std::size_t after) const {
  using Kind = YamlSpan::Kind;
  if (span.kind == Kind::empty) {
    span.begin = span.content = std::min(after, text_.size() - 1);
    span.end = end_of_empty(text_, span.begin);
    return;
  }
  span.content = span.begin;
  while (text_[span.content] == '&' || text_[span.content] == '!') {
    span.content = next_token(text_.find_first_of(blanks, span.content));
  }
  if (span.kind == Kind::alias) {
    span.end = text_.find_first_of(" \t\n,]}", span.content);
    return;
  }
  if (span.kind == Kind::scalar) {
    span.end = end_of_scalar(text_, span.content, span.value.get_ref<const std::string&>());
    return;
  }
  const bool has_brackets = span.is_flow && std::string_view("[{").find(text_[span.content]) < 2;
  span.end = span.content + (has_brackets ? 1 : 0);
  for (YamlSpan& child : span.children) {
    const std::size_t sign = next_token(span.end);
    const bool has_sign = text_[sign] == ':' || text_[sign] == '-';
    find_ends(child, has_sign ? sign + 1 : span.end);
    span.end = child.end;
  }
  if (has_brackets) {
    span.end = next_token(span.end);
    span.end = (text_[span.end] == ',' ? next_token(span.end + 1) : span.end) + 1;
  }
}

std::size_t YamlSource::line_start(std::size_t at) const {
  return at == 0 ? 0 : text_.rfind('\n', at - 1) + 1;
}

std::size_t YamlSource::next_token(std::size_t at) const {
  at = text_.find_first_not_of(blanks, at);
  while (at != std::string::npos && text_[at] == '#') {
    at = text_.find_first_not_of(blanks, line_end(at));
  }
  return std::min(at, text_.size());
}

std::size_t YamlSource::comment_place(const YamlSpan& key, const YamlSpan& value) const {
  if (!value.is_block()) {
    return value.end;
  }
  const bool has_anchor_there = value.begin < line_end(key.end);
  return has_anchor_there ? text_.find_first_of(blanks, value.begin) : after_colon(key);
}

std::string YamlSource::comment_at(std::size_t place) const {
  const std::string rest = boost::trim_copy(text_.substr(place, line_end(place) - place));
  return rest.starts_with('#') ? boost::trim_copy(rest.substr(1)) : "";
}

void YamlSource::add_comments(const YamlSpan& span, const std::string& place,
                              YamlComments& comments) const {
  if (!span.is_block()) {
    return;
  }
  if (span.kind == YamlSpan::Kind::list) {
    for (const YamlSpan& item : span.children) {
      add_comments(item, place + name_of_item(item.value) + '.', comments);
    }
    return;
  }
  for (std::size_t at = 0; at < span.children.size(); at += 2) {
    const YamlSpan& key = span.children[at];
    const YamlSpan& value = span.children[at + 1];
    const std::string own = place + (key.value.is_string() ? key.value.get<std::string>() : "");
    if (std::string comment = comment_at(comment_place(key, value)); !comment.empty()) {
      comments[own] = std::move(comment);
    }
    add_comments(value, own + '.', comments);
  }
}

YamlComments YamlSource::comments() const {
  YamlComments comments;
  add_comments(root_, "", comments);
  return comments;
}

std::string YamlSource::edited(std::vector<Edit> edits) const {
  const std::size_t first = bytes_.find_first_of("\r\n");
  const bool is_two = first != std::string::npos && bytes_.compare(first, 2, "\r\n") == 0;
  const std::string ending =
      first == std::string::npos ? "\n" : bytes_.substr(first, is_two ? 2 : 1);
  std::ranges::stable_sort(edits, {},
                           [](const Edit& edit) { return std::pair(edit.begin, edit.end); });
  std::string result;
  std::size_t done = 0;
  for (const Edit& edit : edits) {
    if (byte_of_[edit.begin] < done) {
      throw ValueError("two changes overlap");
    }
    result.append(bytes_, done, byte_of_[edit.begin] - done);
    // The file's last line may have had no ending.
    if (edit.begin == text_.size() && !result.ends_with('\n') && !result.ends_with('\r')) {
      result += ending;
    }
    result += boost::replace_all_copy(edit.text, "\n", ending);
    done = byte_of_[edit.end];
  }
  return result.append(bytes_, done);
}

std::string name_of_item(const Json& item) {
  return text_of(item, {"name"});
}

std::vector<std::string> keys_of_map(const Json& map) {
  std::vector<std::string> keys;
  for (const auto& entry : map.items()) {
    keys.push_back(entry.key());
  }
  return keys;
}

bool is_same_yaml(const Json& one, const Json& other) {
  if (!one.is_structured() || one.type() != other.type() || one.size() != other.size()) {
    return one == other;
  }
  if (one.is_array()) {
    return std::equal(one.begin(), one.end(), other.begin(), is_same_yaml);
  }
  return std::ranges::all_of(keys_of_map(one), [&](const std::string& key) {
    return other.contains(key) && is_same_yaml(one[key], other[key]);
  });
}

}  // namespace edgewise
