#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "readers/site/site_file.h"
#include "survey/objects/inventory.h"
#include "survey/update/item_merge.h"

namespace edgewise {

struct SiteUpdate {
  std::string bytes;  // of the whole file
  UpdateLog log;
  std::vector<std::string> to_fill_in;
  std::vector<HeldOutCheck> checks;
};

// A site file that is to get new facts.
class EditedSite {
 public:
  // Throws InputError unless it is a valid site file, but for watts that are still to be filled in.
  explicit EditedSite(std::filesystem::path path);

  const std::string& bytes() const { return bytes_; }

  // The survey that made the file: with its Prometheus, its time zone and its choices.
  SurveyOptions survey_options() const;

  // `taken` has the places at which the operator's values give way. Nothing is written. Throws if
  // Prometheus fails, or the result would not be a valid site file.
  SiteUpdate updated(Inventory inventory, SurveyOptions options,
                     const std::vector<std::string>& taken) const;

  // Replaces the file in one step, unless it has changed since it was read.
  void write(const SiteUpdate& update) const;

 private:
  void tell_of_tenants(SurveyOptions& options, const UpdateLog& log) const;
  void tell_of_others(SurveyOptions& options, const Inventory& inventory,
                      const UpdateLog& log) const;
  std::string rewritten(const Json& wanted, const UpdateLog& log, const InitRecord& record) const;

  std::filesystem::path path_;
  SiteSettings settings_;
  std::string bytes_;
  YamlSource source_;
  SiteItems items_;
  std::optional<InitRecord> record_;
};

}  // namespace edgewise
