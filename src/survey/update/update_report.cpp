#include "survey/update/update_report.h"

#include <fmt/format.h>

#include "io/text_table.h"
#include "survey/update/yaml_rewrite.h"

namespace edgewise {
namespace {

// A whole item is told by what it stands for in the cluster.
std::string brief_text(const Json& value) {
  if (name_of_item(value).empty()) {
    return value.is_null() ? "none" : flow_yaml(value);
  }
  Json brief = Json::object();
  for (const char* key : {"nodes", "cpu", "memory", "power", "keep_on", "pod", "slo", "scale"}) {
    if (value.contains(key)) {
      brief[key] = value[key];
    }
  }
  return flow_yaml(brief);
}

std::string change_line(const ValueChange& change) {
  if (change.before.is_null()) {
    return fmt::format("+ {}: {}", change.place, brief_text(change.after));
  }
  if (change.after.is_null()) {
    return fmt::format("- {}: {}", change.place, brief_text(change.before));
  }
  return fmt::format("~ {}: {} -> {}", change.place, brief_text(change.before),
                     brief_text(change.after));
}

}  // namespace

std::string changes_text(const UpdateLog& log) {
  std::string text;
  for (const ValueChange& change : log.changes) {
    text += on_one_line(change_line(change)) + '\n';
  }
  if (!log.kept.empty()) {
    text += "Your values stay here; --take PLACE brings in what was found:\n";
  }
  for (const ValueChange& kept : log.kept) {
    text += on_one_line(fmt::format("! {}: yours {}, found {}", kept.place, brief_text(kept.before),
                                    brief_text(kept.after)));
    text += '\n';
  }
  return text;
}

Json changes_to_json(const std::vector<ValueChange>& changes, const char* before,
                     const char* after) {
  Json list = Json::array();
  for (const ValueChange& change : changes) {
    list.push_back({{"place", change.place}, {before, change.before}, {after, change.after}});
  }
  return list;
}

}  // namespace edgewise
