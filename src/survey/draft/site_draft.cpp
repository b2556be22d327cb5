#include "survey/draft/site_draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "io/json_text.h"
#include "io/text_table.h"
#include "readers/table/headings.h"
#include "survey/draft/public_header.h"

namespace edgewise {
namespace {

constexpr std::string_view fill_in_mark = "FILL IN: ";

void write_entries(const DraftItem& entries, std::string_view first_indent, std::string& text) {
  const std::string indent(first_indent.size(), ' ');
  for (const DraftEntry& entry : entries) {
    const std::string line =
        fmt::format("{}{}:{}{}", &entry == entries.data() ? first_indent : indent, entry.key,
                    entry.value.empty() ? "" : " ", entry.value);
    text += with_comment(line, entry.comment);
    write_entries(entry.entries, indent + "  ", text);
  }
}

void find_marked(const DraftItem& entries, const std::string& place, std::string_view mark,
                 std::vector<std::string>& found) {
  for (const DraftEntry& entry : entries) {
    if (entry.comment.starts_with(mark)) {
      found.push_back(place + entry.key);
    }
    find_marked(entry.entries, place + entry.key + '.', mark, found);
  }
}

auto lists_in(const SiteDraft& draft) {
  std::vector lists{std::pair{"servers", &draft.servers}, std::pair{"tenants", &draft.tenants}};
  if (!draft.other_pods.empty()) {
    lists.emplace_back("other_pods", &draft.other_pods);
  }
  return lists;
}

std::vector<std::string> marked_in(const SiteDraft& draft, std::string_view mark) {
  std::vector<std::string> found;
  find_marked(draft.top, "", mark, found);
  for (const auto& [list, items] : lists_in(draft)) {
    for (const DraftItem& item : *items) {
      const std::string name =
          boost::trim_copy_if(item.front().value, [](char c) { return c == '"' || c == '\''; });
      find_marked(item, fmt::format("{}.{}.", list, name), mark, found);
    }
  }
  return found;
}

DraftEntry header_entry(const std::string& header) {
  const std::string name = header.substr(0, header.find(':'));
  if (is_public_header(name)) {
    return {name, yaml_string(boost::trim_copy(header.substr(name.size() + 1)))};
  }
  std::string variable = "PROMETHEUS_" + boost::to_upper_copy(name);
  std::ranges::replace(variable, '-', '_');
  return entry_to_fill_in(name, fmt::format("{{env: {}}}", variable),
                          "set this variable to the header's value, which may be a secret");
}

}  // namespace

DraftEntry assumed_entry(std::string key, std::string value, std::string_view why) {
  return {std::move(key), std::move(value), fmt::format("{}{}", assumed_mark, why)};
}

DraftEntry entry_to_fill_in(std::string key, std::string value, std::string_view what) {
  return {std::move(key), std::move(value), fmt::format("{}{}", fill_in_mark, what)};
}

std::string yaml_string(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_' || c == '/';
  };
  if (!text.empty() && text.front() != '-' && heading_key(text) != "null" &&
      std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  // Single quotes leave the double quotes of PromQL readable.
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c > '~' || c == '\''; };
  return std::ranges::none_of(text, needs_escape) ? fmt::format("'{}'", text) : compact_text(text);
}

std::string yaml_list(const std::vector<std::string>& texts) {
  std::vector<std::string> items(texts.size());
  std::ranges::transform(texts, items.begin(), yaml_string);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string yaml_map(const std::map<std::string, std::string>& texts) {
  std::vector<std::string> entries;
  entries.reserve(texts.size());
  for (const auto& [key, text] : texts) {
    entries.push_back(fmt::format("{}: {}", yaml_string(key), yaml_string(text)));
  }
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string yaml_amounts(const std::map<std::string, std::int64_t>& amounts) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, amount] : amounts) {
    texts[name] = format_memory(amount);
  }
  return yaml_map(texts);
}

DraftEntry prometheus_entry(const PrometheusSettings& settings,
                            const std::filesystem::path& folder) {
  const std::string url = without_credentials(settings.url);
  DraftEntry entry{.key = "prometheus", .entries = {{"url", yaml_string(url)}}};
  DraftEntry headers{.key = "headers"};
  std::ranges::transform(settings.headers, std::back_inserter(headers.entries), header_entry);
  if (url != settings.url) {
    headers.entries.push_back(
        entry_to_fill_in("Authorization", "{env: PROMETHEUS_AUTHORIZATION}",
                         "set this variable to Basic and the base64 of USER:PASSWORD"));
  }
  if (!headers.entries.empty()) {
    entry.entries.push_back(headers);
  }
  for (const auto& [key, file] :
       {std::pair{"token_file", settings.token_file}, {"ca_file", settings.ca_file}}) {
    if (!file.empty()) {
      entry.entries.push_back({key, yaml_string(path_seen_from(folder, file))});
    }
  }
  return entry;
}

std::string path_seen_from(const std::filesystem::path& folder, const std::filesystem::path& file) {
  // The file's own symlink is not resolved, as a mounted Secret gets a new target when it is
  // updated.
  const auto whole = std::filesystem::absolute(file);
  const auto parent =
      std::filesystem::relative(whole.parent_path(), std::filesystem::absolute(folder));
  return (file.is_absolute() ? file : parent / file.filename()).lexically_normal().string();
}

std::string with_comment(const std::string& line, const std::string& comment) {
  constexpr int comment_column = 44;
  return comment.empty()
             ? line + '\n'
             : fmt::format("{:<{}}  # {}\n", line, comment_column, on_one_line(comment));
}

std::string site_draft_text(const SiteDraft& draft) {
  std::string text =
      "# Written by edgewise init. Give the values marked FILL IN, check those marked ASSUMED, "
      "then:\n"
      "#   edgewise plan site.yaml -o out\n";
  for (const std::string& warning : draft.warnings) {
    text += fmt::format("# Warning: {}\n", on_one_line(warning));
  }
  write_entries(draft.top, "", text);
  for (const auto& [list, items] : lists_in(draft)) {
    text += fmt::format("\n{}:", list);
    for (const DraftItem& item : *items) {
      text += '\n';
      write_entries(item, "  - ", text);
    }
  }
  return text;
}

std::vector<std::string> assumed_in(const SiteDraft& draft) {
  return marked_in(draft, assumed_mark);
}

std::vector<std::string> to_fill_in(const SiteDraft& draft) {
  return marked_in(draft, fill_in_mark);
}

}  // namespace edgewise
