#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/command.h"
#include "formats/example_site.h"
#include "formats/json_text.h"
#include "model/errors.h"

namespace edgewise {
namespace {

struct InitOptions {
  std::string example;
};

bool holds_something_else(const std::filesystem::path& path, const std::string& contents) {
  std::ostringstream found;
  found << std::ifstream(path, std::ios::binary).rdbuf();
  return std::filesystem::exists(path) && found.view() != contents;
}

ExitStatus run_init(const CommonOptions& common, const InitOptions& options) {
  const std::filesystem::path folder = options.example;
  check_output_folder(folder);
  const OutputFiles files = example_site(common.seed);
  for (const auto& [name, contents] : files) {
    if (holds_something_else(folder / name, contents)) {
      throw InputError(fmt::format("{}: it exists and would be overwritten; choose another folder",
                                   (folder / name).string()));
    }
  }
  write_outputs(folder, files);

  const std::string site = (folder / "site.yaml").string();
  if (common.json) {
    fmt::print("{}", json_text({{"version", 1}, {"site", site}}));
  } else {
    fmt::print("Wrote {0}, a sample with generated demand.\nNext: edgewise plan {0} -o out\n",
               site);
  }
  return ExitStatus::done;
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  return {.name = "init",
          .job = "Write a sample site",
          .flags = {{"--example", &options->example, "Folder for a site file with generated demand",
                     "DIR", true}},
          .run = [options](const CommonOptions& common) { return run_init(common, *options); }};
}

}  // namespace edgewise
