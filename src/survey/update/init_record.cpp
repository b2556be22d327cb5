#include "survey/update/init_record.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "io/json_text.h"
#include "survey/update/yaml_rewrite.h"

namespace edgewise {
namespace {

constexpr int record_version = 1;
constexpr std::size_t sum_length = 4;
constexpr std::string_view record_prefix = "# init: {";
constexpr std::string_view record_heading =
    "# By these lines `edgewise init --update` tells your edits from what it wrote. Leave them.\n";

std::string short_sum(const std::string& text) {
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes.data(), bytes.size(), digest.data());
  std::array<unsigned char, sum_length + 1> letters{};
  EVP_EncodeBlock(letters.data(), digest.data(), 3);
  return {letters.begin(), letters.begin() + sum_length};
}

// A tool that rewrites the file may sort its keys.
Json with_sorted_keys(const Json& value) {
  if (!value.is_structured()) {
    return value;
  }
  std::map<std::string, Json> parts;
  for (const auto& [key, part] : value.items()) {
    parts[key] = with_sorted_keys(part);
  }
  return parts;
}

std::string sum_of_value(const Json& value) {
  return short_sum(flow_yaml(with_sorted_keys(value)));
}

struct RecordLine {
  std::size_t begin = 0;
  std::size_t end = 0;  // past its newline
  int number = 0;
};

std::vector<RecordLine> record_lines(const YamlSource& source) {
  const std::string_view text = source.text();
  std::vector<RecordLine> lines;
  int number = 1;
  for (std::size_t at = 0; at < text.size(); at = source.line_end(at) + 1, ++number) {
    if (text.substr(text.find_first_not_of(" \t", at)).starts_with(record_prefix)) {
      lines.push_back({at, source.line_end(at) + 1, number});
    }
  }
  return lines;
}

Json choices_to_json(const SurveyChoices& choices) {
  Json json = {{"version", record_version}, {"history", format_duration(choices.history_s)}};
  const auto add = [&](const char* key, const auto& value) {
    if (!value.empty()) {
      json[key] = value;
    }
  };
  add("namespaces", choices.namespaces);
  add("presets", choices.presets);
  add("query", choices.any_query);
  add("power_preset", choices.power_preset);
  return json;
}

SurveyChoices choices_from_json(const Json& json) {
  integer_at(json, "version", record_version, record_version);
  const Seconds history_s = parse_duration(text_of(json, {"history"}));
  if (history_s < hour_s || history_s > 800 * day_s) {
    throw ValueError("history: out of range");
  }
  return {.history_s = history_s,
          .namespaces = json.value("namespaces", std::vector<std::string>()),
          .presets = json.value("presets", std::vector<std::string>()),
          .any_query = json.value("query", ""),
          .power_preset = json.value("power_preset", "")};
}

void read_record_line(const Json& json, bool is_first, InitRecord& record) {
  const Written written = Written::from_text(value_at(json, "wrote").get<std::string>());
  if (is_first) {
    record.choices = choices_from_json(json);
    record.top = written;
  } else if (json.contains("nodes")) {
    record.groups.push_back({json["nodes"].get<std::vector<std::string>>(), written});
  } else if (json.contains("tenant")) {
    record.tenants[json["tenant"].get<std::string>()] = written;
  } else {
    record.others[value_at(json, "other").get<std::string>()] = {text_of(json, {"name"}), written};
  }
}

std::string text_of_record(const InitRecord& record) {
  std::string text;
  const auto add = [&](Json json, const Written& written) {
    json["wrote"] = written.text();
    text += fmt::format("{}{}\n", record_prefix, compact_text(json).substr(1));
  };
  add(choices_to_json(record.choices), record.top);
  for (const InitRecord::Group& group : record.groups) {
    add({{"nodes", group.nodes}}, group.written);
  }
  for (const auto& [id, written] : record.tenants) {
    add({{"tenant", id}}, written);
  }
  for (const auto& [id, other] : record.others) {
    add({{"other", id}, {"name", other.name}}, other.written);
  }
  return text;
}

}  // namespace

// A service's own comment is the check on held-out days, of which nothing else may bear a trace.
Written::Written(const SiteItem& item) {
  for (const std::string& key : item.keys()) {
    const std::string section = section_of(key);
    set(key, key == "name" || key == "nodes" ? Json() : item.at(key));
    set_comment(key, item.comment(key));
    if (section != key) {
      disown(section);
      set_comment(section, section == "service" ? "" : item.comment(section));
    }
  }
}

Written Written::from_text(const std::string& text) {
  if (text.size() % (2 * sum_length) != 0) {
    throw ValueError("its checksums are cut short");
  }
  Written written;
  for (std::size_t at = 0; at < text.size(); at += 2 * sum_length) {
    written.sums_[text.substr(at, sum_length)] = text.substr(at + sum_length, sum_length);
  }
  return written;
}

std::string Written::text() const {
  std::string all;
  for (const auto& [key, value] : sums_) {
    all += key + value;
  }
  return all;
}

bool Written::has(const std::string& key) const {
  return sums_.contains(short_sum(key));
}

bool Written::holds(const std::string& key, const Json& value) const {
  const auto found = sums_.find(short_sum(key));
  return found == sums_.end() ? value.is_null()
                              : !value.is_null() && found->second == sum_of_value(value);
}

bool Written::holds_comment(const std::string& key, const std::string& comment) const {
  return holds('#' + key, comment.empty() ? Json() : Json(comment));
}

void Written::set(const std::string& key, const Json& value) {
  if (value.is_null()) {
    sums_.erase(short_sum(key));
  } else {
    sums_[short_sum(key)] = sum_of_value(value);
  }
}

void Written::set_comment(const std::string& key, const std::string& comment) {
  set('#' + key, comment.empty() ? Json() : Json(comment));
}

void Written::disown(const std::string& key) {
  sums_[short_sum(key)] = std::string(sum_length, '-');
}

const InitRecord::Group* InitRecord::group_of(const std::string& node) const {
  const auto found = std::ranges::find_if(
      groups, [&](const Group& group) { return std::ranges::count(group.nodes, node) > 0; });
  return found == groups.end() ? nullptr : &*found;
}

std::optional<InitRecord> read_record(const YamlSource& source, const std::filesystem::path& path) {
  std::optional<InitRecord> record;
  for (const RecordLine& line : record_lines(source)) {
    try {
      const std::size_t brace = source.text().find('{', line.begin);
      const bool is_first = !record;
      read_record_line(parse_json(source.text().substr(brace, line.end - brace)), is_first,
                       is_first ? record.emplace() : *record);
    } catch (const std::exception&) {
      throw InputError(
          fmt::format("{}:{}: the record of what `init` wrote is damaged, or from a later release; "
                      "put it back, "
                      "or remove all the lines that start with '# init:'",
                      path.string(), line.number));
    }
  }
  return record;
}

std::string with_record(const YamlSource& source, const InitRecord& record) {
  std::vector<YamlSource::Edit> edits;
  for (const RecordLine& line : record_lines(source)) {
    edits.push_back({line.begin, line.end, edits.empty() ? text_of_record(record) : ""});
  }
  if (edits.empty()) {
    const std::size_t end = source.text().size();
    edits.push_back({end, end, fmt::format("\n{}{}", record_heading, text_of_record(record))});
  }
  return source.edited(edits);
}

Written written_of(const SiteItem& tenant, const DraftSource& source) {
  Written written(tenant);
  if (source.is_query_given) {
    written.disown("demand.query");
  }
  return written;
}

std::string recorded_site_text(const SiteDraft& draft, const SurveyChoices& choices) {
  std::string text = site_draft_text(draft);
  if (draft.tenant_sources.empty()) {
    return text;
  }
  const YamlSource source(text);
  const SiteItems items(source);
  InitRecord record{.choices = choices, .top = Written(items.top)};
  if (draft.is_power_query_given) {
    record.top.disown("queries.power");
  }
  for (const SiteItem& group : items.servers) {
    record.groups.push_back({group.at("nodes").get<std::vector<std::string>>(), Written(group)});
  }
  for (std::size_t at = 0; at < items.tenants.size(); ++at) {
    const DraftSource& origin = draft.tenant_sources[at];
    record.tenants[origin.id] = written_of(items.tenants[at], origin);
  }
  for (std::size_t at = 0; at < items.other_pods.size(); ++at) {
    const SiteItem& other = items.other_pods[at];
    record.others[draft.other_sources[at].id] = {other.name(), Written(other)};
  }
  return with_record(source, record);
}

}  // namespace edgewise
