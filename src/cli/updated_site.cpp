#include "cli/updated_site.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>

#include "io/output_folder.h"
#include "io/subprocess.h"
#include "io/text_file.h"

namespace edgewise {
namespace {

// Warnings come first, and why it failed comes last.
std::string last_words(std::string messages) {
  constexpr std::size_t longest = 500;
  boost::trim(messages);
  return messages.substr(messages.rfind('\n') + 1, longest);
}

}  // namespace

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

UpdatedSite::UpdatedSite(const std::filesystem::path& site,
                         const std::vector<std::string>& arguments)
    : path_(folder_.path / site.filename()) {
  constexpr std::size_t site_limit_mib = 16;
  write_outputs(folder_.path, {{site.filename(), read_text(site, site_limit_mib)}});
  // The file may name others beside it. A backup of it is not linked, as the update may write one.
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::absolute(site).parent_path())) {
    const std::filesystem::path name = entry.path().filename();
    if (!name.string().starts_with(site.filename().string())) {
      std::filesystem::create_symlink(entry.path(), folder_.path / name);
    }
  }
  std::vector<std::string> command{"/proc/self/exe", "init", "--update=" + path_.string()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Ended ended = run_to_end(command);
  fmt::print(stderr, "{}", ended.messages);
  if (ended.status != 0) {
    throw std::runtime_error(fmt::format("the site file cannot be updated (exit status {}): {}",
                                         ended.status, last_words(ended.messages)));
  }
}

}  // namespace edgewise
