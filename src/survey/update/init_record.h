#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "survey/draft/site_draft.h"
#include "survey/survey_options.h"
#include "survey/update/site_item.h"

namespace edgewise {

// Checksums of the values and comments that `init` wrote in one item. A value that has another, or
// is gone, was changed by the operator.
class Written {
 public:
  Written() = default;
  explicit Written(const SiteItem& item);
  static Written from_text(const std::string& text);  // throws ValueError
  std::string text() const;

  bool has(const std::string& key) const;
  // For null, whether it wrote nothing there.
  bool holds(const std::string& key, const Json& value) const;
  bool holds_comment(const std::string& key, const std::string& comment) const;
  void set(const std::string& key, const Json& value);
  void set_comment(const std::string& key, const std::string& comment);
  // Whatever the file has there, or lacks, counts as the operator's.
  void disown(const std::string& key);

 private:
  std::map<std::string, std::string> sums_;  // by the checksum of the key
};

// What `init` was told and what it wrote, kept in comments at the end of the site file. What the
// operator has deleted stays in it, and so is not added again.
struct InitRecord {
  struct Group {
    std::vector<std::string> nodes;
    Written written;
  };
  struct Other {
    std::string name;
    Written written;
  };

  SurveyChoices choices;
  Written top;
  std::vector<Group> groups;
  std::map<std::string, Written> tenants;  // by NAMESPACE/DEPLOYMENT
  std::map<std::string, Other> others;     // by the owner of their pods

  const Group* group_of(const std::string& node) const;
};

// Nothing if the file has none. Throws InputError if it is damaged, or from a later release.
std::optional<InitRecord> read_record(const YamlSource& source, const std::filesystem::path& path);
// Puts the record where the file has one, or else at its end.
std::string with_record(const YamlSource& source, const InitRecord& record);

// Of a tenant as it was drafted.
Written written_of(const SiteItem& tenant, const DraftSource& source);

// A new site file, with its record if it was drafted from a cluster.
std::string recorded_site_text(const SiteDraft& draft, const SurveyChoices& choices);

}  // namespace edgewise
