#include "survey/update/item_merge.h"

#include <algorithm>
#include <regex>

#include "survey/update/closeness.h"

namespace edgewise {
namespace {

bool is_among(const std::string& key, const std::set<std::string>& keys) {
  return keys.contains(key) || keys.contains(section_of(key));
}

// Whoever makes one of these agree with the cluster has corrected it, and chosen nothing.
bool only_describes_the_cluster(const std::string& key) {
  return key != "pod.min_cpu_request" &&
         is_among(key, {"pod", "kubernetes", "current", "memory", "max_pods"});
}

bool is_held_out_check(const std::string& comment) {
  constexpr std::size_t longest = 200;
  static const std::regex check(
      R"(held out, predicted and observed: a mean of \S+ and \S+ ms(; \S+ and \S+ within \S+)?)");
  return comment.size() < longest && std::regex_match(comment, check);
}

class ItemMerger {
 public:
  ItemMerger(const std::string& place, SiteItem& item, const SiteItem& fresh, Written& written,
             const MergeRules& rules, UpdateLog& log)
      : prefix_(place.empty() ? "" : place + '.'),
        before_(item),
        written_before_(written),
        item_(&item),
        fresh_(&fresh),
        written_(&written),
        rules_(&rules),
        log_(&log) {}

  void merge() {
    std::vector<std::string> keys = before_.keys();
    std::ranges::copy_if(fresh_->keys(), std::back_inserter(keys),
                         [&](const std::string& key) { return !before_.has(key); });
    for (const std::string& key : keys) {
      if (key != "name" && key != "nodes" && !is_among(key, rules_->left) && !is_a_step_back(key)) {
        merge_key(key);
      }
    }
  }

 private:
  // A guess never replaces what was once measured or typed in.
  bool is_a_step_back(const std::string& key) const {
    const bool can_be_measured = is_among(key, {"power", "boot", "cpu", "service.startup_cpu",
                                                "service.cpu_per_request", "service.idle_cpu"});
    const bool is_known = before_.has(key) && !before_.is_assumed(key) && !before_.is_blank(key);
    return fresh_->is_blank(key) || (can_be_measured && fresh_->is_assumed(key) && is_known);
  }

  bool is_operators(const std::string& key) const {
    const std::string section = section_of(key);
    const bool has_deleted_section = !before_.has(section) && written_before_.has(section);
    return has_deleted_section || !written_before_.holds(key, before_.at(key));
  }

  void merge_key(const std::string& key) {
    const Json& mine = before_.at(key);
    const Json& found = fresh_->at(key);
    const bool is_taken = log_->takes(prefix_ + key);
    const bool is_near = is_close(key, mine, found, is_among(key, rules_->measured));
    if (is_same_yaml(mine, found)) {
      if (is_taken || only_describes_the_cluster(key)) {
        written_->set(key, found);
      }
    } else if (is_operators(key) && !is_taken) {
      if (!is_near && !written_->holds(key, found) && !fresh_->is_assumed(key)) {
        log_->kept.push_back({prefix_ + key, mine, found});
      }
    } else if (!is_near || is_operators(key) || is_among(key, rules_->exact) ||
               (before_.is_assumed(key) && !fresh_->is_assumed(key))) {
      take(key);
    }
  }

  void take(const std::string& key) {
    const std::string section = section_of(key);
    log_->changes.push_back({prefix_ + key, before_.at(key), fresh_->at(key)});
    item_->set(key, fresh_->at(key));
    written_->set(key, fresh_->at(key));
    take_comment(key);
    if (section != key) {
      item_->has(section) ? written_->disown(section) : written_->set(section, nullptr);
      take_comment(section);
    }
  }

  void take_comment(const std::string& key) {
    const std::string mine = before_.comment(key);
    const std::string found = item_->has(key) ? fresh_->comment(key) : "";
    if (mine.empty() || written_before_.holds_comment(key, mine) || is_held_out_check(mine)) {
      item_->comments[key] = log_->comments[prefix_ + key] = found;
      written_->set_comment(key, key == "service" ? "" : found);
    }
  }

  std::string prefix_;
  SiteItem before_;
  Written written_before_;
  SiteItem* item_;
  const SiteItem* fresh_;
  Written* written_;
  const MergeRules* rules_;
  UpdateLog* log_;
};

}  // namespace

bool UpdateLog::takes(const std::string& place) const {
  return std::ranges::any_of(
      taken, [&](const std::string& above) { return is_at_or_below(place, above); });
}

void UpdateLog::add_item(const std::string& place, const SiteItem& item) {
  changes.push_back({place, nullptr, item.value});
  for (const auto& [key, comment] : item.comments) {
    comments[place + '.' + key] = comment;
  }
}

void merge_item(const std::string& place, SiteItem& item, const SiteItem& fresh, Written& written,
                const MergeRules& rules, UpdateLog& log) {
  ItemMerger(place, item, fresh, written, rules, log).merge();
}

}  // namespace edgewise
