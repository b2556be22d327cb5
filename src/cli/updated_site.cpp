#include "cli/updated_site.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "cli/site_io.h"
#include "io/output_folder.h"
#include "survey/update/site_update.h"
#include "survey/update/update_report.h"

namespace edgewise {

UpdatedSite::Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "edgewise-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "no temporary folder can be made; set TMPDIR");
  }
  path = name;
}

UpdatedSite::Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

UpdatedSite::UpdatedSite(const std::filesystem::path& site, const std::string& text,
                         Kubernetes& kubernetes, const PrometheusSettings& prometheus)
    : path_(folder_.path / site.filename()) {
  write_outputs(folder_.path, {{site.filename(), text}});
  // The file may name others beside it.
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::absolute(site).parent_path())) {
    if (entry.path().filename() != site.filename()) {
      std::filesystem::create_symlink(entry.path(), folder_.path / entry.path().filename());
    }
  }
  try {
    const EditedSite edited(path_);
    SurveyOptions survey = edited.survey_options();
    survey.prometheus = with_flags_laid_over(survey.prometheus, prometheus);
    const SiteUpdate update = edited.updated(take_inventory(kubernetes), survey, {});
    for (const std::string& warning : update.log.warnings) {
      fmt::print(stderr, "warning: {}\n", warning);
    }
    fmt::print(stderr, "{}", changes_text(update.log));
    edited.write(update);
  } catch (const InputError& error) {
    // The copy is gone by the time that anyone reads this.
    throw InputError(
        boost::replace_all_copy(std::string(error.what()), path_.string(), site.string()));
  }
}

}  // namespace edgewise
